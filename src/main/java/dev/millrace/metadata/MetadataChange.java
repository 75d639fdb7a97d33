package dev.millrace.metadata;

import dev.millrace.metadata.progress.NodeMark;
import dev.millrace.metadata.settings.TopicSettings;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * One stored change to the {@link Metadata}, like one of KRaft's metadata records. An entry of the
 * metadata log is a list of changes.
 */
public sealed interface MetadataChange {
  /** The first change of every entry. */
  record VersionReached(long version) implements MetadataChange {}

  /** Only in a snapshot: the other changes add to the history as they are applied. */
  record HistoryKept(MetadataHistory history) implements MetadataChange {}

  /** A change to users, logins or ACLs. */
  record AccessChanged(AccessChange change) implements MetadataChange {}

  record ClusterFormed(UUID clusterId) implements MetadataChange {}

  record TopicCreated(Topic topic) implements MetadataChange {}

  record PartitionsAdded(UUID topicId, List<PartitionState> added) implements MetadataChange {}

  /** Partitions are being added, since this version. */
  record IncreaseMarked(UUID topicId, long begunAt) implements MetadataChange {
    /** Removes the mark. */
    public static IncreaseMarked none(UUID topicId) {
      return new IncreaseMarked(topicId, 0);
    }
  }

  /** One more of the topic's {@link PartitionIncreases}. */
  record IncreaseRecorded(UUID topicId, PartitionIncreases.Increase increase)
      implements MetadataChange {}

  record PartitionsChanged(UUID topicId, Map<Integer, PartitionState> byIndex)
      implements MetadataChange {}

  record SettingsChanged(UUID topicId, TopicSettings settings) implements MetadataChange {}

  record PlacementChanged(UUID topicId, Placement placement) implements MetadataChange {}

  /** A node has joined and waits for its share of the replicas, or it has been given that. */
  record BalanceDue(boolean isDue) implements MetadataChange {}

  record PipeStored(StoredPipe pipe) implements MetadataChange {}

  record PipeDeleted(String name) implements MetadataChange {}

  record TopicDeleted(UUID topicId) implements MetadataChange {}

  /** Ids below {@code next} are taken. */
  record ProducerIdsAllocated(long next) implements MetadataChange {}

  record NodeChanged(NodeRegistration registration) implements MetadataChange {}

  record NodeMarked(int node, NodeMark mark) implements MetadataChange {}

  /** The data folder can never join again, though its node id can be given to a new folder. */
  record NodeRemoved(UUID folderId) implements MetadataChange {}
}
