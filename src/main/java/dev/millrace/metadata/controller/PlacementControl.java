package dev.millrace.metadata.controller;

import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.MetadataDelta;
import dev.millrace.metadata.NodeRegistration;
import dev.millrace.metadata.Placement;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.controller.ControllerRequest.Balance;
import dev.millrace.metadata.controller.ControllerRequest.BalancePlan;
import dev.millrace.metadata.controller.ControllerRequest.PlannedMove;
import dev.millrace.metadata.settings.TopicSettings;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Decides when replicas are added and balanced, as far as each topic's {@link Placement} allows.
 * {@link ReplicaBalancer} decides where they go.
 */
final class PlacementControl {
  /** Keeps an entry of the metadata log to about a megabyte. */
  static final int MAX_MOVES_PER_ENTRY = 10_000;

  private PlacementControl() {}

  static void setPlacement(MetadataDelta delta, UUID topicId, Placement placement) {
    if (delta.withStalePartitionStates().require(topicId).placement() != placement) {
      delta.apply(new MetadataChange.PlacementChanged(topicId, placement));
    }
  }

  /**
   * Judges topics of data format 1 by their looks. Call it before new nodes are registered, since
   * it compares them with the cluster that stored them.
   */
  static void inferUnrecordedPlacements(MetadataDelta delta) {
    Metadata metadata = delta.metadata();
    for (Topic topic : List.copyOf(metadata.topics())) {
      if (topic.placement() == Placement.UNRECORDED) {
        boolean isDefault = topic.isInternal() || looksLikeDefault(topic, metadata);
        setPlacement(
            delta, topic.id(), isDefault ? Placement.DEFAULT_COUNT : Placement.GIVEN_NODES);
      }
    }
  }

  /**
   * Gives those of the topics that have too few replicas the default number, or one on each node
   * that is up.
   */
  static void raiseReplicas(MetadataDelta delta, Predicate<Topic> follows) {
    Metadata metadata = delta.metadata();
    int count = availableReplicas(metadata);
    Set<UUID> lacking =
        metadata.topics().stream()
            .filter(topic -> follows.test(topic) && canGrow(topic, count))
            .limit(MAX_MOVES_PER_ENTRY)
            .map(Topic::id)
            .collect(Collectors.toSet());
    if (!lacking.isEmpty()) {
      var balancer = new ReplicaBalancer(metadata, topic -> lacking.contains(topic.id()));
      start(delta, limit(balancer.raiseReplicas(follows, count).spreadLeaders().moves()));
    }
  }

  static boolean followsDefault(Topic topic) {
    return topic.placement() == Placement.DEFAULT_COUNT;
  }

  /** The default replication factor, as far as nodes that are up and staying can hold it. */
  static int availableReplicas(Metadata metadata) {
    long staying =
        metadata.registrations().stream().filter(node -> !node.fenced() && !node.leaving()).count();
    return (int) Math.min(TopicSettings.DEFAULT_REPLICAS, staying);
  }

  /** Gives new nodes their share, once every node is up. */
  static void balanceIfDue(MetadataDelta delta) {
    Metadata metadata = delta.metadata();
    if (metadata.isBalanceDue() && downNodes(metadata).isEmpty()) {
      BalancePlan plan = plan(metadata, true);
      start(delta, plan.moves());
      if (plan.remaining() == 0) {
        delta.apply(new MetadataChange.BalanceDue(false));
      }
    }
  }

  static BalancePlan balance(MetadataDelta delta, Balance request) {
    Metadata metadata = delta.metadata();
    List<Integer> down = downNodes(metadata);
    if (!down.isEmpty()) {
      throw new BrokerException(
          ErrorCode.INVALID_REPLICA_ASSIGNMENT,
          "Node %d is down; start it or remove it, and then balance".formatted(down.get(0)));
    }
    BalancePlan plan = plan(metadata, request.keepsPlaced());
    if (!request.dryRun()) {
      for (PlannedMove move : plan.moves()) {
        Topic topic = metadata.require(move.topic());
        if (topic.placement() == Placement.GIVEN_NODES) {
          setPlacement(delta, topic.id(), Placement.GIVEN_COUNT);
        }
      }
      start(delta, plan.moves());
    }
    return plan;
  }

  private static BalancePlan plan(Metadata metadata, boolean keepsPlaced) {
    List<PlannedMove> all =
        new ReplicaBalancer(
                metadata, topic -> !keepsPlaced || topic.placement() != Placement.GIVEN_NODES)
            .raiseReplicas(PlacementControl::followsDefault, availableReplicas(metadata))
            .spreadReplicas()
            .spreadLeaders()
            .moves();
    List<PlannedMove> moves = limit(all);
    return new BalancePlan(moves, all.size() - moves.size());
  }

  private static void start(MetadataDelta delta, List<PlannedMove> moves) {
    for (PlannedMove move : moves) {
      Topic topic = delta.withStalePartitionStates().require(move.topic());
      PartitionChangeBuilder.change(
          delta, topic.partition(move.partition()), builder -> builder.reassignTo(move.to()));
    }
  }

  private static List<PlannedMove> limit(List<PlannedMove> moves) {
    return moves.stream().limit(MAX_MOVES_PER_ENTRY).toList();
  }

  private static boolean canGrow(Topic topic, int count) {
    return topic.partitions().stream()
        .anyMatch(state -> state.hasLeader() && state.targetReplicas().size() < count);
  }

  private static List<Integer> downNodes(Metadata metadata) {
    return metadata.registrations().stream()
        .filter(node -> node.fenced() && !node.leaving())
        .map(NodeRegistration::id)
        .toList();
  }

  /** The default number of replicas, spread evenly. All of a single node's topics are like that. */
  private static boolean looksLikeDefault(Topic topic, Metadata metadata) {
    int count = metadata.defaultReplicas(1);
    Map<Integer, Integer> held = new HashMap<>();
    metadata.registrations().forEach(node -> held.put(node.id(), 0));
    topic
        .partitions()
        .forEach(
            state -> state.targetReplicas().forEach(node -> held.merge(node, 1, Integer::sum)));
    return topic.partitions().stream().allMatch(state -> state.targetReplicas().size() == count)
        && Collections.max(held.values()) - Collections.min(held.values()) <= 1;
  }
}
