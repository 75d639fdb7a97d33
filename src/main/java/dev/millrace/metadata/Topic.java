package dev.millrace.metadata;

import dev.millrace.log.LogSettings;
import dev.millrace.metadata.settings.TopicSetting;
import dev.millrace.metadata.settings.TopicSettings;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import java.util.List;
import java.util.UUID;

/**
 * A topic at one version of the metadata.
 *
 * @param increaseBegunAt while partitions are being added, the version at which that began; else 0
 */
public record Topic(
    UUID id,
    String name,
    List<PartitionState> partitions,
    TopicSettings settings,
    PartitionIncreases increases,
    long increaseBegunAt,
    Placement placement) {
  /** The group coordinator's topic. */
  public static final String GROUPS = "__millrace_groups";

  /** Can never change, because a group id hashes to its partition. */
  public static final int GROUPS_PARTITIONS = 12;

  /** The transaction coordinator's topic. It is created when the first producer needs it. */
  public static final String TRANSACTIONS = "__millrace_transactions";

  /** Can never change, because a transactional id hashes to its partition. */
  public static final int TRANSACTIONS_PARTITIONS = 12;

  /**
   * How long a coordinator's topic keeps a tombstone, which bounds how long loading a partition of
   * it may take.
   */
  public static final long INTERNAL_TOMBSTONE_MS = 600_000;

  /** The audit trail. It has one partition, so that its entries have one order. */
  public static final String AUDIT = "__millrace_audit";

  /**
   * The schema registry's topic, of one partition. It is created by the registry's first change.
   */
  public static final String SCHEMAS = "__millrace_schemas";

  static final String RESERVED_PREFIX = "__millrace";

  /** A topic as it is first stored. Its placement is a change of its own. */
  public Topic(UUID id, String name, List<PartitionState> partitions, TopicSettings settings) {
    this(id, name, partitions, settings, PartitionIncreases.NONE, 0, Placement.UNRECORDED);
  }

  /**
   * Clients may read an internal topic, but not write to it, nor change any setting but its
   * flushing.
   */
  public boolean isInternal() {
    return name.startsWith(RESERVED_PREFIX);
  }

  /** The coordinators' topics, without which nobody could free a full disk. */
  public boolean mayUseDiskReserve() {
    return isInternal() && !name.equals(AUDIT);
  }

  public boolean has(int partition) {
    return partition >= 0 && partition < partitions.size();
  }

  /** Refuses a partition that the topic does not have. */
  public PartitionId partition(int index) {
    if (!has(index)) {
      // One request can cause thousands of these errors, and a format string is slow.
      throw new BrokerException(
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
        ? String.valueOf(settings.minIsr(replicas()))
        : settings.text(setting);
  }

  public boolean isIncreasing() {
    return increaseBegunAt > 0;
  }

  /**
   * Once keys have moved, a tombstone may be all that hides a value in another partition, so
   * compaction keeps it.
   */
  public LogSettings logSettings() {
    return settings.logSettings(!increases.isEmpty());
  }

  public Topic withPartitions(List<PartitionState> changed) {
    return new Topic(
        id, name, List.copyOf(changed), settings, increases, increaseBegunAt, placement);
  }

  public Topic withSettings(TopicSettings changed) {
    return new Topic(id, name, partitions, changed, increases, increaseBegunAt, placement);
  }

  Topic withIncreases(PartitionIncreases changed, long begunAt) {
    return new Topic(id, name, partitions, settings, changed, begunAt, placement);
  }

  Topic withPlacement(Placement changed) {
    return new Topic(id, name, partitions, settings, increases, increaseBegunAt, changed);
  }
}
