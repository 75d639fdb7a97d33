package dev.millrace.metadata.controller;

import static java.util.Objects.requireNonNull;

import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.MetadataDelta;
import dev.millrace.metadata.NodeHeartbeat;
import dev.millrace.metadata.NodeHeartbeat.Phase;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Placement;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.controller.ControllerLimits.AuditRetention;
import dev.millrace.metadata.settings.SettingChange;
import dev.millrace.metadata.settings.TopicSetting;
import dev.millrace.metadata.settings.TopicSettings;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Creates the coordinators' and the audit trail's topics, and gives them more replicas as the
 * cluster grows.
 */
final class InternalTopics {
  /** Small segments, because the active one is not compacted, and a coordinator loads all of it. */
  static final TopicSettings SETTINGS =
      new TopicSettings(
          Map.of(
              TopicSetting.CLEANUP_POLICY.key(), "compact",
              TopicSetting.SEGMENT_BYTES.key(), String.valueOf(1 << 20),
              TopicSetting.DELETE_RETENTION_MS.key(), String.valueOf(Topic.INTERNAL_TOMBSTONE_MS)));

  /** Of each coordinator's topic. */
  static final Map<String, Integer> PARTITIONS =
      Map.of(
          Topic.GROUPS,
          Topic.GROUPS_PARTITIONS,
          Topic.TRANSACTIONS,
          Topic.TRANSACTIONS_PARTITIONS,
          Topic.SCHEMAS,
          1);

  private static final long MAX_AUDIT_SEGMENT_MS = 86_400_000;
  private static final long MAX_AUDIT_SEGMENT_BYTES = 64 << 20;

  private final Supplier<UUID> newIds;
  private final int configuredNodes;
  private final @Nullable TopicSettings auditSettings;

  InternalTopics(Supplier<UUID> newIds, int configuredNodes, @Nullable AuditRetention audit) {
    auditSettings = audit == null ? null : auditSettings(audit);
    this.newIds = newIds;
    this.configuredNodes = configuredNodes;
  }

  void maintain(MetadataDelta delta, Map<Integer, NodeHeartbeat> alive) {
    PlacementControl.raiseReplicas(delta, Topic::isInternal);
    Metadata metadata = delta.metadata();
    int replicas = PlacementControl.availableReplicas(metadata);
    Topic transactions = metadata.find(Topic.TRANSACTIONS);
    if (transactions != null) {
      resetFlushing(delta, transactions);
    }
    Topic groups = metadata.find(Topic.GROUPS);
    if (groups != null) {
      resetFlushing(delta, groups);
    } else if (replicas == TopicSettings.DEFAULT_REPLICAS
        // Waiting for nodes that are starting saves reassigning replicas to them later.
        || (replicas >= Math.min(2, configuredNodes)
            && alive.values().stream()
                .noneMatch(heartbeat -> heartbeat.phase() == Phase.STARTING))) {
      create(delta, Topic.GROUPS, Topic.GROUPS_PARTITIONS, replicas, SETTINGS);
    }
    if (auditSettings != null) {
      maintainAudit(delta, auditSettings, replicas);
    }
  }

  /** Waits for as many nodes as the groups' topic does. */
  private void maintainAudit(MetadataDelta delta, TopicSettings settings, int replicas) {
    Metadata metadata = delta.metadata();
    Topic audit = metadata.find(Topic.AUDIT);
    if (audit == null) {
      if (replicas > 0 && metadata.find(Topic.GROUPS) != null) {
        create(delta, Topic.AUDIT, 1, replicas, settings);
      }
    } else if (!audit.settings().overrides().equals(settings.overrides())) {
      delta.apply(new MetadataChange.SettingsChanged(audit.id(), settings));
    }
  }

  /** Retention removes whole segments, so they are kept well below its limits. */
  private static TopicSettings auditSettings(AuditRetention retention) {
    long segmentBytes =
        retention.bytes() < 0
            ? MAX_AUDIT_SEGMENT_BYTES
            : Math.max(1 << 20, Math.min(retention.bytes() / 8, MAX_AUDIT_SEGMENT_BYTES));
    long segmentMs = Math.max(1000, Math.min(retention.ms() / 8, MAX_AUDIT_SEGMENT_MS));
    return new TopicSettings(
        Map.of(
            TopicSetting.RETENTION_MS.key(), String.valueOf(retention.ms()),
            TopicSetting.RETENTION_BYTES.key(), String.valueOf(retention.bytes()),
            TopicSetting.SEGMENT_MS.key(), String.valueOf(segmentMs),
            TopicSetting.SEGMENT_BYTES.key(), String.valueOf(segmentBytes)));
  }

  /** Creates a coordinator's topic on its first use. */
  Topic ensure(MetadataDelta delta, String name) {
    Topic topic = delta.metadata().find(name);
    if (topic != null) {
      return topic;
    }
    int replicas = PlacementControl.availableReplicas(delta.metadata());
    if (replicas < Math.min(2, configuredNodes)) {
      throw new BrokerException(
          ErrorCode.COORDINATOR_NOT_AVAILABLE, "Too few nodes are up to keep " + name + " safe");
    }
    return create(delta, name, requireNonNull(PARTITIONS.get(name)), replicas, SETTINGS);
  }

  private static void resetFlushing(MetadataDelta delta, Topic topic) {
    // Metadata of data format 1 can hold a larger value. The coordinators rely on every write being
    // synced.
    if (topic.settings().flushMessages() > 1) {
      var reset =
          new SettingChange(SettingChange.Kind.RESET, TopicSetting.FLUSH_MESSAGES.key(), null);
      delta.apply(
          new MetadataChange.SettingsChanged(topic.id(), topic.settings().with(List.of(reset))));
    }
  }

  private Topic create(
      MetadataDelta delta, String name, int partitions, int replicas, TopicSettings settings) {
    List<PartitionState> placed =
        TopicControl.place(delta.metadata(), List.of(), partitions, replicas);
    var topic = new Topic(newIds.get(), name, placed, settings);
    delta.apply(new MetadataChange.TopicCreated(topic));
    PlacementControl.setPlacement(delta, topic.id(), Placement.DEFAULT_COUNT);
    return topic;
  }
}
