package dev.millrace.metadata.controller;

import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.NodeRegistration;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Topic;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Chooses nodes for one topic's replicas: live ones first, on different racks, and so that the
 * topic and then the whole cluster is spread evenly, in leaders and in replicas.
 */
final class ReplicaPlacer {
  private final List<NodeRegistration> nodes;
  private final Map<Integer, Load> loads = new HashMap<>();
  private final Map<List<Integer>, Integer> timesPaired = new HashMap<>();

  private static final class Load {
    int topicLeaders;
    int topicReplicas;
    int leaders;
    int replicas;
  }

  /** {@code existing} are the partitions that the topic already has. */
  ReplicaPlacer(Metadata metadata, List<PartitionState> existing) {
    nodes = metadata.registrations().stream().filter(candidate -> !candidate.leaving()).toList();
    if (nodes.size() > 1) {
      for (Topic topic : metadata.topics()) {
        topic.partitions().forEach(partition -> count(partition.replicas(), false));
      }
      existing.forEach(partition -> count(partition.replicas(), true));
    }
  }

  void requireNodes(int replicas) {
    if (replicas < 1 || replicas > nodes.size()) {
      throw new BrokerException(
          ErrorCode.INVALID_REPLICATION_FACTOR,
          "A partition cannot have %d replicas on %d node(s)".formatted(replicas, nodes.size()));
    }
  }

  /** Refuses a list of nodes that a user gave, if it cannot be a partition's replicas. */
  void check(List<Integer> replicas) {
    List<Integer> known = nodes.stream().map(NodeRegistration::id).toList();
    if (replicas.isEmpty()
        || replicas.stream().distinct().count() < replicas.size()
        || !known.containsAll(replicas)) {
      throw new BrokerException(
          ErrorCode.INVALID_REPLICA_ASSIGNMENT,
          "A partition cannot be on nodes %s: name one or more of %s, each once"
              .formatted(replicas, known));
    }
  }

  /** The replicas of each new partition, its preferred leader first. */
  List<List<Integer>> place(int partitions, int replicas) {
    List<List<Integer>> placed = new ArrayList<>();
    for (int i = 0; i < partitions; i++) {
      placed.add(new ArrayList<>(placeOne(replicas)));
    }
    // A node that gets its leaders last already has its share of followers by then, and would end
    // up with too many replicas.
    for (List<Integer> chosen : placed) {
      for (int follower = 1; follower < replicas; follower++) {
        rebalanceFollower(chosen, follower);
      }
    }
    return placed.stream().map(List::copyOf).toList();
  }

  /**
   * Moves the follower to a live node that has much less of the topic, if that is no worse for
   * racks.
   */
  private void rebalanceFollower(List<Integer> chosen, int follower) {
    List<Integer> others = new ArrayList<>(chosen);
    int node = others.remove(follower);
    Load busy = load(node);
    NodeRegistration holder =
        nodes.stream().filter(candidate -> candidate.id() == node).findAny().orElseThrow();
    for (NodeRegistration candidate : nodes) {
      Load idle = load(candidate.id());
      if (busy.topicReplicas - idle.topicReplicas > 1
          && !candidate.fenced()
          && !chosen.contains(candidate.id())
          && onSameRack(candidate, others) <= onSameRack(holder, others)) {
        chosen.set(follower, candidate.id());
        busy.topicReplicas--;
        idle.topicReplicas++;
        return;
      }
    }
  }

  private List<Integer> placeOne(int replicas) {
    NodeRegistration leader =
        nodes.stream()
            .min(
                Comparator.comparing(NodeRegistration::fenced)
                    .thenComparingInt(candidate -> load(candidate.id()).topicLeaders)
                    .thenComparingInt(candidate -> load(candidate.id()).topicReplicas)
                    .thenComparingInt(candidate -> load(candidate.id()).leaders))
            .orElseThrow();
    return extend(List.of(leader.id()), replicas);
  }

  /** The given nodes, followed by as many more as make {@code replicas}. */
  List<Integer> extend(List<Integer> given, int replicas) {
    List<Integer> chosen = new ArrayList<>(given);
    while (chosen.size() < replicas) {
      int last = chosen.isEmpty() ? PartitionState.NO_LEADER : chosen.get(chosen.size() - 1);
      NodeRegistration next =
          nodes.stream()
              .filter(candidate -> !chosen.contains(candidate.id()))
              .min(
                  Comparator.comparing(NodeRegistration::fenced)
                      .thenComparingLong(candidate -> onSameRack(candidate, chosen))
                      .thenComparingInt(candidate -> load(candidate.id()).topicReplicas)
                      // So that a lost node's partitions do not all fall to the same neighbour.
                      .thenComparingInt(
                          candidate -> timesPaired.getOrDefault(List.of(last, candidate.id()), 0))
                      .thenComparingInt(candidate -> load(candidate.id()).replicas))
              .orElseThrow();
      if (chosen.size() == 1) {
        timesPaired.merge(List.of(last, next.id()), 1, Integer::sum);
      }
      chosen.add(next.id());
    }
    count(chosen, true);
    count(chosen, false);
    return List.copyOf(chosen);
  }

  private long onSameRack(NodeRegistration candidate, List<Integer> chosen) {
    String rack = candidate.node().rack();
    return nodes.stream()
        .filter(other -> rack != null && chosen.contains(other.id()))
        .filter(other -> Objects.equals(rack, other.node().rack()))
        .count();
  }

  private void count(List<Integer> replicas, boolean inTopic) {
    for (int i = 0; i < replicas.size(); i++) {
      Load load = load(replicas.get(i));
      int leads = i == 0 ? 1 : 0;
      if (inTopic) {
        load.topicLeaders += leads;
        load.topicReplicas++;
      } else {
        load.leaders += leads;
        load.replicas++;
      }
    }
  }

  private Load load(int node) {
    return loads.computeIfAbsent(node, unused -> new Load());
  }
}
