package dev.millrace.metadata.controller;

import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.MetadataDelta;
import dev.millrace.metadata.NodeRegistration;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.PartitionState.Reassignment;
import dev.millrace.metadata.Placement;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.controller.ControllerRequest.ReassignPartition;
import dev.millrace.metadata.controller.ControllerRequest.RemoveNode;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import java.util.ArrayList;
import java.util.List;

/**
 * Reassigns replicas: on request, and off a node that is leaving. {@link PartitionChangeBuilder}
 * completes a reassignment once its new replicas are in sync.
 */
final class PartitionReassignments {
  private PartitionReassignments() {}

  static void reassign(MetadataDelta delta, ReassignPartition request) {
    Reassignment reassignment = delta.partitionState(request.partition()).reassignment();
    List<Integer> target = request.replicas();
    if (target != null) {
      new ReplicaPlacer(delta.withStalePartitionStates().withoutTopics(), List.of()).check(target);
      PartitionChangeBuilder.change(
          delta, request.partition(), builder -> builder.reassignTo(target));
    } else if (reassignment != null) {
      PartitionChangeBuilder.change(
          delta, request.partition(), builder -> builder.reassignTo(reassignment.from()));
    } else {
      throw new BrokerException(
          ErrorCode.NO_REASSIGNMENT_IN_PROGRESS, "The partition is not being moved");
    }
    // After a cancellation too, or the controller might start the same move again.
    PlacementControl.setPlacement(delta, request.partition().topicId(), Placement.GIVEN_NODES);
  }

  static void removeNode(MetadataDelta delta, RemoveNode request) {
    Metadata metadata = delta.metadata();
    NodeRegistration registration = metadata.registration(request.node());
    if (registration == null) {
      throw new BrokerException(
          ErrorCode.BROKER_ID_NOT_REGISTERED, "There is no node " + request.node());
    }
    long staying =
        metadata.registrations().stream()
            .filter(other -> !other.leaving() && other.id() != registration.id())
            .count();
    for (Topic topic : metadata.topics()) {
      int needed =
          topic.isInternal()
              ? 1
              : topic.partitions().stream()
                  .mapToInt(state -> state.targetReplicas().size())
                  .max()
                  .orElse(1);
      if (needed > staying) {
        throw new BrokerException(
            ErrorCode.INVALID_REPLICATION_FACTOR,
            "Topic %s needs %d node(s), and %d would be left; add a node first"
                .formatted(topic.name(), needed, staying));
      }
    }
    delta.apply(
        new MetadataChange.NodeChanged(
            new NodeRegistration(
                registration.node(), registration.fenced(), registration.fencedAtVersion(), true)));
  }

  /** Reassigns the replicas of nodes that are leaving, and removes each node that has none left. */
  static void drainLeavingNodes(MetadataDelta delta) {
    List<NodeRegistration> leavingNodes =
        delta.withStalePartitionStates().registrations().stream()
            .filter(NodeRegistration::leaving)
            .toList();
    if (leavingNodes.isEmpty()) {
      return;
    }
    List<Integer> leaving = leavingNodes.stream().map(NodeRegistration::id).toList();
    int staying = delta.withStalePartitionStates().registrations().size() - leavingNodes.size();
    List<Integer> inUse = new ArrayList<>();
    for (Topic topic : List.copyOf(delta.metadata().topics())) {
      ReplicaPlacer placer = null;
      for (int index = 0; index < topic.partitions().size(); index++) {
        PartitionState partitionState = topic.partitions().get(index);
        partitionState.replicas().stream().filter(leaving::contains).forEach(inUse::add);
        List<Integer> kept =
            partitionState.targetReplicas().stream()
                .filter(node -> !leaving.contains(node))
                .toList();
        if (kept.size() < partitionState.targetReplicas().size()) {
          placer =
              placer == null ? new ReplicaPlacer(delta.metadata(), topic.partitions()) : placer;
          List<Integer> replicas =
              placer.extend(kept, Math.min(partitionState.targetReplicas().size(), staying));
          PartitionChangeBuilder.change(
              delta, topic.partition(index), builder -> builder.reassignTo(replicas));
        }
      }
    }
    for (NodeRegistration leavingNode : leavingNodes) {
      if (!inUse.contains(leavingNode.id())) {
        delta.apply(new MetadataChange.NodeRemoved(leavingNode.node().folderId()));
      }
    }
  }
}
