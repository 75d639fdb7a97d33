package dev.millrace.client;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** How a new topic differs from the broker's defaults. */
public final class TopicOptions {
  private @Nullable Integer partitions;
  private @Nullable Integer replicas;
  private final Map<String, String> settings = new HashMap<>();

  public TopicOptions() {}

  public TopicOptions(TopicOptions other) {
    partitions = other.partitions;
    replicas = other.replicas;
    settings.putAll(other.settings);
  }

  public @Nullable Integer getPartitions() {
    return partitions;
  }

  public TopicOptions setPartitions(int partitions) {
    if (partitions < 1) {
      throw new IllegalArgumentException("A topic needs 1 partition or more, not " + partitions);
    }
    this.partitions = partitions;
    return this;
  }

  public @Nullable Integer getReplicas() {
    return replicas;
  }

  /** How many nodes hold each partition. */
  public TopicOptions setReplicas(int replicas) {
    if (replicas < 1 || replicas > Short.MAX_VALUE) {
      throw new IllegalArgumentException("A topic needs 1 to 32767 replicas, not " + replicas);
    }
    this.replicas = replicas;
    return this;
  }

  public Map<String, String> getSettings() {
    return Map.copyOf(settings);
  }

  /** One of the topic's own settings, such as {@code retention.ms}. */
  public TopicOptions putSetting(String name, String value) {
    settings.put(Objects.requireNonNull(name, "name"), Objects.requireNonNull(value, "value"));
    return this;
  }
}
