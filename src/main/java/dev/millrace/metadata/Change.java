package dev.millrace.metadata;

import java.util.List;
import java.util.UUID;

/** One stored step from one state of the metadata to the next. */
sealed interface Change {
  record ClusterFormed(UUID clusterId) implements Change {}

  record TopicCreated(Topic topic) implements Change {}

  record PartitionsAdded(UUID topicId, List<Placement> added) implements Change {}

  record SettingsChanged(UUID topicId, TopicSettings settings) implements Change {}

  record TopicDeleted(UUID topicId) implements Change {}

  /** Ids below {@code next} are taken. */
  record ProducerIdsReserved(long next) implements Change {}

  /** The node may have lost an unflushed tail, so its partitions get new leader epochs. */
  record NodeStarted(int node) implements Change {}
}
