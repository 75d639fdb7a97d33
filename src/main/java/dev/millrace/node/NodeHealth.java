package dev.millrace.node;

import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Topic;
import java.util.UUID;
import java.util.function.BooleanSupplier;

/** The readiness and safe-to-restart checks that an orchestrator polls. */
record NodeHealth(int node, UUID incarnation, MetadataView view, BooleanSupplier canSpareVote) {
  /** Whether this node is unfenced, and on the majority's side. */
  boolean isReady() {
    Metadata metadata = view.current();
    return metadata.isRegistered(node, incarnation)
        && metadata.isUp(node)
        && view.controller().isPresent();
  }

  /**
   * Whether stopping this node costs neither the metadata's majority nor any partition's {@code
   * min.insync.replicas}. What could never do without the node, such as a lone replica, does not
   * count.
   */
  boolean isRestartable() {
    Metadata metadata = view.current();
    long othersUp =
        metadata.registrations().stream()
            .filter(each -> each.id() != node && !each.fenced())
            .count();
    int nodes = metadata.registrations().size();
    if (!isReady() || !canSpareVote.getAsBoolean() || (nodes > 2 && othersUp <= nodes / 2)) {
      return false;
    }
    return metadata.topics().stream()
        .allMatch(topic -> topic.partitions().stream().allMatch(each -> canSpare(topic, each)));
  }

  private boolean canSpare(Topic topic, PartitionState partitionState) {
    int minIsr = topic.settings().effectiveMinIsr(partitionState.replicationFactor());
    int others = partitionState.isr().size() - (partitionState.isr().contains(node) ? 1 : 0);
    return !partitionState.replicas().contains(node)
        || others >= Math.min(minIsr, partitionState.replicas().size() - 1);
  }
}
