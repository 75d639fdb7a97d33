package dev.millrace.metadata;

import java.util.List;
import java.util.Map;
import java.util.UUID;

/** One stored step from one state of the metadata to the next. */
sealed interface Change {
  /** The first change of every entry. */
  record VersionReached(long version) implements Change {}

  /** A step in the {@link Access}. */
  record AccessChanged(AccessChange change) implements Change {}

  record ClusterFormed(UUID clusterId) implements Change {}

  record TopicCreated(Topic topic) implements Change {}

  record PartitionsAdded(UUID topicId, List<Placement> added) implements Change {}

  record PlacementsChanged(UUID topicId, Map<Integer, Placement> byIndex) implements Change {}

  record SettingsChanged(UUID topicId, TopicSettings settings) implements Change {}

  record PipeStored(StoredPipe pipe) implements Change {}

  record PipeDeleted(String name) implements Change {}

  record TopicDeleted(UUID topicId) implements Change {}

  /** Ids below {@code next} are taken. */
  record ProducerIdsReserved(long next) implements Change {}

  record MemberChanged(Member member) implements Change {}

  /** The folder can never join again, though its node's number can be given to a new one. */
  record MemberRemoved(UUID folderId) implements Change {}
}
