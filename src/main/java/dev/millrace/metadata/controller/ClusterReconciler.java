package dev.millrace.metadata.controller;

import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.MetadataDelta;
import dev.millrace.metadata.NodeHeartbeat;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.IntPredicate;
import java.util.function.Supplier;

/**
 * What the controller does without a request: fences and unfences nodes, maintains the internal
 * topics, drains leaving nodes, spreads topics over new nodes, and elects preferred leaders.
 */
final class ClusterReconciler {
  /** How long a node must have been up before it is given replicas, or leads its own again. */
  private static final long STABLE_AFTER_MS = 5000;

  private final InternalTopics internalTopics;
  private final Supplier<UUID> newIds;

  private final NodeMarkRecorder marks = new NodeMarkRecorder();
  private final Map<Integer, Long> upSinceMs = new HashMap<>();

  ClusterReconciler(InternalTopics internalTopics, Supplier<UUID> newIds) {
    this.internalTopics = internalTopics;
    this.newIds = newIds;
  }

  /** Returns false if the liveness of some node is not known yet, which holds up the rest. */
  boolean reconcile(
      MetadataDelta delta, Map<Integer, NodeHeartbeat> alive, Set<Integer> gone, long nowMs) {
    if (!delta.withStalePartitionStates().isFormed()) {
      delta.apply(new MetadataChange.ClusterFormed(newIds.get()));
    }
    PlacementControl.inferUnrecordedPlacements(delta);
    int knownNodes = delta.withStalePartitionStates().registrations().size();
    marks.onHeartbeats(delta, alive);
    if (!NodeFencer.reconcile(delta, alive, gone)) {
      return false;
    }
    marks.recordIfDue(delta, nowMs);
    Metadata metadata = delta.withStalePartitionStates();
    if (metadata.registrations().size() > knownNodes && !metadata.topics().isEmpty()) {
      delta.apply(new MetadataChange.BalanceDue(true));
    }
    List<Integer> up = delta.withStalePartitionStates().upNodes();
    upSinceMs.keySet().retainAll(up);
    up.forEach(node -> upSinceMs.putIfAbsent(node, nowMs));
    internalTopics.maintain(delta, alive);
    PartitionReassignments.drainLeavingNodes(delta);
    IntPredicate isStable = node -> nowMs - upSinceMs.getOrDefault(node, nowMs) >= STABLE_AFTER_MS;
    // Nodes are often started together, and one plan for them all moves less.
    if (up.stream().allMatch(isStable::test)) {
      PlacementControl.balanceIfDue(delta);
      PlacementControl.raiseReplicas(delta, PlacementControl::followsDefault);
    }
    LeaderElection.electPreferredLeaders(delta, isStable);
    return true;
  }
}
