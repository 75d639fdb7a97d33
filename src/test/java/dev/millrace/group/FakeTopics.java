package dev.millrace.group;

import dev.millrace.group.common.TopicCatalog;
import dev.millrace.group.consumer.TopicPattern;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;

/** Topics that a test creates, grows and deletes. */
final class FakeTopics implements TopicCatalog {
  private final Map<String, UUID> ids = new TreeMap<>();
  private final Map<UUID, String> names = new HashMap<>();
  private final Map<UUID, Integer> sizes = new HashMap<>();
  private final Set<UUID> deleted = new HashSet<>();
  private long created;

  UUID put(String name, int partitions) {
    UUID id = ids.computeIfAbsent(name, unused -> new UUID(1, ++created));
    names.put(id, name);
    sizes.put(id, partitions);
    return id;
  }

  void delete(String name) {
    UUID id = ids.remove(name);
    names.remove(id);
    sizes.remove(id);
    deleted.add(id);
  }

  Set<UUID> matching(String pattern) {
    Set<UUID> found = new LinkedHashSet<>();
    ids.keySet().stream().filter(TopicPattern.compile(pattern)).map(ids::get).forEach(found::add);
    return found;
  }

  @Override
  public UUID idOf(String topicName) {
    return ids.get(topicName);
  }

  @Override
  public String nameOf(UUID topicId) {
    return names.get(topicId);
  }

  @Override
  public int partitionsOf(UUID topicId) {
    return sizes.getOrDefault(topicId, 0);
  }

  @Override
  public boolean wasDeleted(UUID topicId) {
    return deleted.contains(topicId);
  }
}
