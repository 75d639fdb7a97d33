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

  /** An unknown topic need not be deleted: this node's metadata may not have it yet. */
  boolean wasDeleted(UUID topicId);

  /** Whether authorization may hide topics from users. */
  default boolean hidesTopics() {
    return false;
  }

  /** The topics, among those given, that the user may describe. */
  default Set<UUID> visibleTo(Principal principal, Set<UUID> topics) {
    return topics;
  }
}
