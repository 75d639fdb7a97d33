package dev.millrace.group.common;

import dev.millrace.model.Principal;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** What the coordinator needs to know of topics. */
public interface TopicCatalog {
  @Nullable UUID idOf(String topicName);

  @Nullable String nameOf(UUID topicId);

  /** 0 for a topic that is not known. */
  int partitionsOf(UUID topicId);

  /** An unknown topic may also be one that this node has yet to hear of. */
  boolean wasDeleted(UUID topicId);

  /** Whether users may be kept from knowing of topics. */
  default boolean hidesTopics() {
    return false;
  }

  /** Those of the topics that the user may describe. */
  default Set<UUID> visibleTo(Principal who, Set<UUID> topics) {
    return topics;
  }
}
