package dev.millrace.metadata;

import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Refusal;
import java.util.List;
import java.util.UUID;

/** A topic at one moment. */
public record Topic(UUID id, String name, List<Placement> partitions, TopicSettings settings) {
  /** The group coordinator's log. */
  public static final String GROUPS = "__millrace_groups";

  /** Fixed for good: a group's name picks its partition. */
  public static final int GROUPS_PARTITIONS = 12;

  /** The transaction coordinator's log. It is made when the first producer needs it. */
  public static final String TRANSACTIONS = "__millrace_transactions";

  /** Fixed for good: a transactional id picks its partition. */
  public static final int TRANSACTIONS_PARTITIONS = 12;

  /** How long a coordinator's log keeps a tombstone, and so how long reading it whole may take. */
  public static final long INTERNAL_TOMBSTONE_MS = 600_000;

  static final String RESERVED_PREFIX = "__millrace";

  /** Clients may read such a topic, but not write to it, or change more than its flushing. */
  public boolean isInternal() {
    return name.startsWith(RESERVED_PREFIX);
  }

  public boolean has(int partition) {
    return partition >= 0 && partition < partitions.size();
  }

  /** Refuses a partition that the topic does not have. */
  public PartitionId partition(int index) {
    if (!has(index)) {
      // One request can earn thousands of these, and a format string is slow.
      throw new Refusal(
          ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
          "Topic " + name + " has partitions 0 to " + (partitions.size() - 1) + ", not " + index);
    }
    return new PartitionId(id, index);
  }

  public int replicas() {
    return partitions.get(0).replicationFactor();
  }

  /** The value in force, as text, whether it was set or not. */
  public String valueOf(TopicSetting setting) {
    return setting == TopicSetting.MIN_INSYNC_REPLICAS
        ? String.valueOf(settings.minInSync(replicas()))
        : settings.text(setting);
  }

  Topic withPartitions(List<Placement> changed) {
    return new Topic(id, name, List.copyOf(changed), settings);
  }

  Topic withSettings(TopicSettings changed) {
    return new Topic(id, name, partitions, changed);
  }
}
