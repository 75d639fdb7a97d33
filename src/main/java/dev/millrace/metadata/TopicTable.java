package dev.millrace.metadata;

import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The part of the metadata that holds the topics, and the ids of deleted ones. */
final class TopicTable {
  /** How many deletions are remembered, so that one cut short by a crash can be finished. */
  private static final int REMEMBERED_DELETIONS = 10_000;

  private final Map<String, Topic> byName = new TreeMap<>();
  private final Map<UUID, Topic> byId = new HashMap<>();
  private final Set<UUID> deleted = new LinkedHashSet<>();
  private int userTopicCount;
  private int partitionCount;

  /** In order of name. */
  Collection<Topic> all() {
    return Collections.unmodifiableCollection(byName.values());
  }

  @Nullable Topic find(String name) {
    return byName.get(name);
  }

  @Nullable Topic find(UUID id) {
    return byId.get(id);
  }

  /** The oldest first. */
  Set<UUID> deleted() {
    return Collections.unmodifiableSet(deleted);
  }

  int userTopicCount() {
    return userTopicCount;
  }

  /** The number of partitions, without those of internal topics. */
  int partitionCount() {
    return partitionCount;
  }

  TopicTable copy() {
    var copy = new TopicTable();
    copy.byName.putAll(byName);
    copy.byId.putAll(byId);
    copy.deleted.addAll(deleted);
    copy.userTopicCount = userTopicCount;
    copy.partitionCount = partitionCount;
    return copy;
  }

  void put(Topic topic) {
    Topic before = byId.put(topic.id(), topic);
    byName.put(topic.name(), topic);
    if (!topic.isInternal()) {
      userTopicCount += before == null ? 1 : 0;
      partitionCount +=
          topic.partitions().size() - (before == null ? 0 : before.partitions().size());
    }
  }

  void remove(UUID topicId) {
    Topic topic = byId.remove(topicId);
    if (topic != null) {
      byName.remove(topic.name());
      userTopicCount--;
      partitionCount -= topic.partitions().size();
    }
    deleted.add(topicId);
    if (deleted.size() > REMEMBERED_DELETIONS) {
      deleted.remove(deleted.iterator().next());
    }
  }
}
