package dev.millrace.metadata.controller;

import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.MetadataDelta;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.PartitionState.LeaderCandidates;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.progress.NodeProgress;
import dev.millrace.metadata.settings.TopicSetting;
import dev.millrace.metadata.settings.TopicSettings;
import dev.millrace.model.PartitionId;
import dev.millrace.model.StartupException;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * Makes an old copy of a single node's metadata fit the data beside it, on an operator's word. It
 * takes in the topics and partitions that were made since, and moves past the leader epochs that
 * may have been given out. It does no I/O.
 */
public final class OldJournalAcceptor {
  /** A replica's mark has the epoch of its last committed record, which later ones may follow. */
  private static final int SKIPPED_EPOCHS = 1000;

  /** Their settings are unknown, so nothing may expire. */
  private static final TopicSettings KEEP_ALL =
      new TopicSettings(Map.of(TopicSetting.RETENTION_MS.key(), "-1"));

  /** A topic as its folders show it. */
  public record FoundTopic(UUID id, String name, int partitions) {}

  private OldJournalAcceptor() {}

  /** The entry to store on top of the old metadata. */
  public static List<MetadataChange> accept(
      Metadata old, NodeProgress progress, int node, Collection<FoundTopic> found) {
    long version = Math.max(old.version(), progress.journalVersion());
    var delta = new MetadataDelta(old.after(List.of(new MetadataChange.VersionReached(version))));
    found.stream()
        .filter(topic -> !old.wasDeleted(topic.id()))
        .forEach(topic -> takeIn(delta, topic, node, found));
    delta.metadata().forEachPartition((id, state) -> skipEpochs(delta, id, state, progress));
    return delta.changes();
  }

  private static void takeIn(
      MetadataDelta delta, FoundTopic found, int node, Collection<FoundTopic> all) {
    Topic known = delta.metadata().find(found.id());
    if (known != null) {
      int added = found.partitions() - known.partitions().size();
      if (added > 0) {
        delta.apply(new MetadataChange.PartitionsAdded(known.id(), partitions(added, node)));
      }
      return;
    }
    Topic namesake = delta.metadata().find(found.name());
    if (namesake != null && all.stream().anyMatch(other -> other.id().equals(namesake.id()))) {
      throw new StartupException(
          "Two folders under topics/ are named %s; move the one that was deleted away (no data was changed)"
              .formatted(found.name()));
    }
    if (namesake != null) {
      delta.apply(new MetadataChange.TopicDeleted(namesake.id()));
    }
    TopicSettings settings =
        InternalTopics.PARTITIONS.containsKey(found.name()) ? InternalTopics.SETTINGS : KEEP_ALL;
    int count = InternalTopics.PARTITIONS.getOrDefault(found.name(), found.partitions());
    delta.apply(
        new MetadataChange.TopicCreated(
            new Topic(found.id(), found.name(), partitions(count, node), settings)));
  }

  private static List<PartitionState> partitions(int count, int node) {
    List<Integer> replicas = List.of(node);
    var candidates = new LeaderCandidates(replicas, List.of(), replicas);
    return Collections.nCopies(
        count,
        new PartitionState(PartitionState.NO_LEADER, 0, 0, replicas, List.of(), candidates, null));
  }

  private static void skipEpochs(
      MetadataDelta delta, PartitionId id, PartitionState state, NodeProgress progress) {
    int epoch = Math.max(state.leaderEpoch(), progress.markOf(id).epoch()) + SKIPPED_EPOCHS;
    delta.updatePartition(
        id,
        new PartitionState(
            state.leader(),
            epoch,
            state.partitionEpoch() + 1,
            state.replicas(),
            state.isr(),
            state.candidates(),
            state.reassignment(),
            state.resumeOffset()));
  }
}
