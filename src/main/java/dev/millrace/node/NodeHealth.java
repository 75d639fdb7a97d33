package dev.millrace.node;

import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.NodeHeartbeat;
import dev.millrace.metadata.NodeLiveness;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Topic;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;

/** The readiness and safe-to-restart checks that an orchestrator polls. */
record NodeHealth(
    int node,
    UUID incarnation,
    MetadataView view,
    NodeLiveness liveness,
    BooleanSupplier canSpareVote) {
  /** Whether this node is unfenced, and on the majority's side. */
  boolean isReady() {
    Metadata metadata = view.current();
    return metadata.isRegistered(node, incarnation)
        && metadata.isUp(node)
        && view.controller().isPresent();
  }

  /**
   * Empty if stopping this node costs neither the metadata's majority nor any partition's {@code
   * min.insync.replicas}. The reason names no topic, since anyone may ask.
   */
  Optional<String> reasonNotToStop() {
    if (!isReady()) {
      return Optional.of("The node is not ready");
    }
    Metadata metadata = view.current();
    Set<Integer> others = othersServing(metadata);
    if (others.size() <= metadata.registrations().size() / 2 || !canSpareVote.getAsBoolean()) {
      return Optional.of("Stopping the node would cost the majority");
    }
    int offline = 0;
    int unwritable = 0;
    for (Topic topic : metadata.topics()) {
      for (PartitionState state : topic.partitions()) {
        if (state.replicas().contains(node)) {
          long left = state.isr().stream().filter(others::contains).count();
          if (left == 0) {
            offline++;
          } else if (left < topic.settings().effectiveMinIsr(state.replicationFactor())) {
            unwritable++;
          }
        }
      }
    }
    return offline + unwritable == 0
        ? Optional.empty()
        : Optional.of(
            "Stopping the node would leave %d partition(s) offline, and %d below min.insync.replicas"
                .formatted(offline, unwritable));
  }

  /** The heartbeats tell of a node that stops or has died before the metadata does. */
  private Set<Integer> othersServing(Metadata metadata) {
    return liveness.alive().values().stream()
        .filter(heartbeat -> heartbeat.phase() == NodeHeartbeat.Phase.READY)
        .map(NodeHeartbeat::node)
        .filter(other -> metadata.isRegistered(other.id(), other.incarnation()))
        .map(other -> other.id())
        .filter(other -> other != node && metadata.isUp(other))
        .collect(Collectors.toSet());
  }
}
