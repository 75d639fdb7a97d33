package dev.millrace.metadata.controller;

import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.MetadataDelta;
import dev.millrace.metadata.NodeHeartbeat;
import dev.millrace.metadata.NodeHeartbeat.Phase;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.settings.SettingChange;
import dev.millrace.metadata.settings.TopicSetting;
import dev.millrace.metadata.settings.TopicSettings;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Supplier;

/**
 * What the controller does without a request: fences and unfences nodes, maintains the internal
 * topics, drains leaving nodes, and elects preferred leaders.
 */
final class ClusterReconciler {
  /** How long a node must have been up before it leads its preferred partitions again. */
  private static final long SETTLE_MS = 5000;

  private final TopicControl topics;
  private final Supplier<UUID> newIds;
  private final int configuredNodes;
  private final Map<Integer, Long> upSinceMs = new HashMap<>();

  ClusterReconciler(TopicControl topics, Supplier<UUID> newIds, int configuredNodes) {
    this.topics = topics;
    this.newIds = newIds;
    this.configuredNodes = configuredNodes;
  }

  /** Returns false if the liveness of some node is not known yet, which holds up the rest. */
  boolean reconcile(
      MetadataDelta delta, Map<Integer, NodeHeartbeat> alive, Set<Integer> gone, long nowMs) {
    if (!delta.withoutPendingPartitions().isFormed()) {
      delta.apply(new MetadataChange.ClusterFormed(newIds.get()));
    }
    if (!NodeFencer.reconcile(delta, alive, gone)) {
      return false;
    }
    List<Integer> up = delta.withoutPendingPartitions().upNodes();
    upSinceMs.keySet().retainAll(up);
    up.forEach(node -> upSinceMs.putIfAbsent(node, nowMs));
    maintainInternalTopics(delta, alive);
    PartitionReassignments.drainLeavingNodes(delta);
    electPreferredLeaders(delta, nowMs);
    return true;
  }

  Topic ensureTransactionsTopic(MetadataDelta delta) {
    Topic log = delta.metadata().find(Topic.TRANSACTIONS);
    if (log != null) {
      return log;
    }
    int replicas = internalTopicReplicas(delta.metadata());
    if (replicas < Math.min(2, configuredNodes)) {
      throw new BrokerException(
          ErrorCode.COORDINATOR_NOT_AVAILABLE, "Too few nodes are up to keep transactions safe");
    }
    log = topics.createInternal(delta, Topic.TRANSACTIONS, Topic.TRANSACTIONS_PARTITIONS, replicas);
    // A single replica that lost its tail would forget open transactions, and give out old producer
    // epochs again.
    if (replicas == 1) {
      var flushed = SettingChange.set(TopicSetting.FLUSH_MESSAGES.key(), "1");
      delta.apply(
          new MetadataChange.SettingsChanged(log.id(), log.settings().with(List.of(flushed))));
    }
    return delta.metadata().require(log.id());
  }

  private static int internalTopicReplicas(Metadata metadata) {
    long staying =
        metadata.registrations().stream().filter(m -> !m.fenced() && !m.leaving()).count();
    return (int) Math.min(TopicSettings.DEFAULT_REPLICAS, staying);
  }

  private void maintainInternalTopics(MetadataDelta delta, Map<Integer, NodeHeartbeat> alive) {
    Metadata metadata = delta.metadata();
    int replicas = internalTopicReplicas(metadata);
    Topic transactions = metadata.find(Topic.TRANSACTIONS);
    if (transactions != null) {
      PartitionReassignments.raiseReplicationFactor(delta, transactions, replicas);
    }
    Topic groups = metadata.find(Topic.GROUPS);
    if (groups != null) {
      PartitionReassignments.raiseReplicationFactor(delta, groups, replicas);
    } else if (replicas == TopicSettings.DEFAULT_REPLICAS
        // Waiting for nodes that are starting saves reassigning replicas to them later.
        || (replicas >= Math.min(2, configuredNodes)
            && alive.values().stream()
                .noneMatch(heartbeat -> heartbeat.phase() == Phase.STARTING))) {
      topics.createInternal(delta, Topic.GROUPS, Topic.GROUPS_PARTITIONS, replicas);
    }
  }

  private void electPreferredLeaders(MetadataDelta delta, long nowMs) {
    Metadata metadata = delta.metadata();
    metadata.forEachPartition(
        (id, partitionState) -> {
          int preferred = partitionState.replicas().get(0);
          if (partitionState.leader() == preferred) {
            return;
          }
          boolean hasSettled = nowMs - upSinceMs.getOrDefault(preferred, nowMs) >= SETTLE_MS;
          // With one replica there are no logs to compare.
          boolean isAlone = partitionState.replicas().size() == 1 && metadata.isUp(preferred);
          if (isAlone || (hasSettled && partitionState.isr().contains(preferred))) {
            LeaderElection.elect(delta, id, preferred);
          }
        });
  }
}
