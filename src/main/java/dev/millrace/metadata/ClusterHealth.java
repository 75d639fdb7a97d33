package dev.millrace.metadata;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The metadata, corrected by what this node hears, for showing to people. Only a majority can
 * record that a node is gone, so without one the metadata keeps dead nodes as leaders.
 *
 * @param silent the nodes whose heartbeats have stopped
 */
public record ClusterHealth(Metadata metadata, OptionalInt knownController, Set<Integer> silent) {
  public enum NodeState {
    UP,
    /** Silent, though the metadata has it up. */
    UNREACHABLE,
    DOWN
  }

  public OptionalInt controller() {
    return knownController.isPresent() && silent.contains(knownController.getAsInt())
        ? OptionalInt.empty()
        : knownController;
  }

  /** Whether the cluster may have changed in ways that this node does not know of. */
  public boolean isStale() {
    return controller().isEmpty();
  }

  public NodeState stateOf(int node) {
    if (!metadata.isUp(node)) {
      return NodeState.DOWN;
    }
    return silent.contains(node) ? NodeState.UNREACHABLE : NodeState.UP;
  }

  public @Nullable Integer leaderOf(PartitionState partition) {
    return partition.hasLeader() && !silent.contains(partition.leader())
        ? partition.leader()
        : null;
  }

  public List<Integer> inSync(PartitionState partition) {
    return partition.isr().stream().filter(node -> !silent.contains(node)).toList();
  }

  public boolean isUnderReplicated(PartitionState partition) {
    return inSync(partition).size() < partition.replicas().size();
  }

  /** Null if the partition has a leader. */
  public @Nullable String whyNoLeader(Topic topic, int index) {
    PartitionState partition = topic.partitions().get(index);
    if (leaderOf(partition) != null) {
      return null;
    }
    if (partition.hasLeader()) {
      return "its leader, node %d, does not answer%s"
          .formatted(
              partition.leader(), isStale() ? ", and an election takes a majority of nodes" : "");
    }
    if (isStale()) {
      return "an election takes a majority of nodes";
    }
    PartitionState.LeaderCandidates candidates = partition.candidates();
    if (!candidates.eligible().isEmpty()) {
      return waitsFor(candidates.eligible(), " or ", "since no other has all its records");
    }
    if (!candidates.lastKnownEligible().isEmpty()) {
      return waitsFor(
          candidates.lastKnownEligible(), " and ", "to compare logs after an unclean stop");
    }
    return MissingLeader.waitsForOperator(partition, metadata)
        ? MissingLeader.operatorAdvice(topic, index)
        : waitsFor(partition.replicas(), " and ", "to find a replica that has all its records");
  }

  private String waitsFor(List<Integer> nodes, String conjunction, String purpose) {
    String missing =
        nodes.stream()
            .filter(node -> stateOf(node) != NodeState.UP)
            .sorted()
            .map(node -> "node " + node)
            .collect(joining(conjunction));
    return missing.isEmpty() ? "one is being elected" : "it waits for " + missing + ", " + purpose;
  }
}
