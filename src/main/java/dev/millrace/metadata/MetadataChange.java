package dev.millrace.metadata;

import dev.millrace.metadata.settings.TopicSettings;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** One stored step from one state of the metadata to the next. */
public sealed interface MetadataChange {
  /** The first change of every entry. */
  record VersionReached(long version) implements MetadataChange {}

  /** A step in the {@link AccessTable}. */
  record AccessChanged(AccessChange change) implements MetadataChange {}

  record ClusterFormed(UUID clusterId) implements MetadataChange {}

  record TopicCreated(Topic topic) implements MetadataChange {}

  record PartitionsAdded(UUID topicId, List<PartitionState> added) implements MetadataChange {}

  record PartitionsChanged(UUID topicId, Map<Integer, PartitionState> byIndex)
      implements MetadataChange {}

  record SettingsChanged(UUID topicId, TopicSettings settings) implements MetadataChange {}

  record PipeStored(StoredPipe pipe) implements MetadataChange {}

  record PipeDeleted(String name) implements MetadataChange {}

  record TopicDeleted(UUID topicId) implements MetadataChange {}

  /** Ids below {@code next} are taken. */
  record ProducerIdsAllocated(long next) implements MetadataChange {}

  record NodeChanged(NodeRegistration registration) implements MetadataChange {}

  /** The folder can never join again, though its node's number can be given to a new one. */
  record NodeRemoved(UUID folderId) implements MetadataChange {}
}
