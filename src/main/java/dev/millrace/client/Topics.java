package dev.millrace.client;

import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Manages topics. Their settings have Kafka's names, such as {@code retention.ms}. */
public interface Topics {
  /** The names, in order, without those of the broker's own topics. */
  Future<List<String>> list();

  /** With the broker's defaults. */
  default Future<Void> create(String topic) {
    return create(topic, new TopicOptions());
  }

  Future<Void> create(String topic, TopicOptions options);

  Future<TopicInfo> describe(String topic);

  /** Adds partitions until there are so many. Some keys then go to another partition. */
  Future<Void> grow(String topic, int partitions);

  /** Changes these settings, and leaves the others. */
  Future<Void> set(String topic, Map<String, String> settings);

  /** Puts these settings back to their defaults. */
  Future<Void> unset(String topic, Set<String> settings);

  /** Deletes its records and every group's offsets in it. */
  Future<Void> delete(String topic);
}
