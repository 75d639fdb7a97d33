package dev.millrace.metadata;

import dev.millrace.disk.Disk;
import dev.millrace.metadata.progress.NodeProgress;
import dev.millrace.metadata.settings.TopicSettings;
import dev.millrace.metadata.store.JournalMetadataLog;
import dev.millrace.metadata.store.MetadataJournal;
import dev.millrace.metadata.store.MetadataLog;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** Entries for a {@link MetadataLog}, as a controller would decide them on this view. */
public final class MetadataEntries {
  private MetadataEntries() {}

  /** Changes nothing that matters but the version. */
  public static List<MetadataChange> any(MetadataView view) {
    return of(view, new MetadataChange.ProducerIdsAllocated(view.current().version()));
  }

  /** About {@code count} times 17 bytes long. */
  public static List<MetadataChange> padded(MetadataView view, int count) {
    MetadataChange[] changes = new MetadataChange[count];
    Arrays.fill(changes, new MetadataChange.TopicDeleted(UUID.randomUUID()));
    return of(view, changes);
  }

  public static List<MetadataChange> register(MetadataView view, NodeInfo node) {
    return of(view, new MetadataChange.NodeChanged(new NodeRegistration(node, false, 0, false)));
  }

  public static List<MetadataChange> remove(MetadataView view, NodeInfo node) {
    return of(view, new MetadataChange.NodeRemoved(node.folderId()));
  }

  /** A topic with one partition, which lies on one node. */
  public static List<MetadataChange> create(MetadataView view, String name, int node) {
    var topic = new Topic(UUID.randomUUID(), name, List.of(on(node, 0)), TopicSettings.DEFAULTS);
    return of(view, new MetadataChange.TopicCreated(topic));
  }

  /** Gives such a topic to another node. */
  public static List<MetadataChange> move(MetadataView view, String name, int node) {
    Topic topic = view.current().require(name);
    PartitionState next = on(node, topic.partitions().get(0).leaderEpoch() + 1);
    return of(view, new MetadataChange.PartitionsChanged(topic.id(), Map.of(0, next)));
  }

  /** Writes the journal of a single node whose metadata has reached this version. */
  public static void writeJournal(Disk disk, Path file, UUID cluster, long version)
      throws IOException {
    JournalMetadataLog.open(
            1,
            MetadataJournal.open(disk, file),
            NodeProgress.open(disk, Disk.folderOf(file)),
            new MetadataView(),
            Runnable::run)
        .append(
            List.of(
                new MetadataChange.VersionReached(version),
                new MetadataChange.ClusterFormed(cluster)))
        .await();
  }

  private static PartitionState on(int node, int epoch) {
    return new PartitionState(
        node,
        epoch,
        epoch,
        List.of(node),
        List.of(node),
        PartitionState.LeaderCandidates.NONE,
        null);
  }

  private static List<MetadataChange> of(MetadataView view, MetadataChange... changes) {
    List<MetadataChange> all = new ArrayList<>(List.of(changes));
    all.add(0, new MetadataChange.VersionReached(view.current().version() + 1));
    return all;
  }
}
