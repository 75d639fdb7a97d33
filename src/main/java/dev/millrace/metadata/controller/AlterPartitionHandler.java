package dev.millrace.metadata.controller;

import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataDelta;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.controller.ControllerRequest.AlterPartition;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;

/**
 * Shrinks and expands a partition's ISR at its leader's request. {@link NodeFencer} is the other
 * way out of the ISR.
 */
final class AlterPartitionHandler {
  private AlterPartitionHandler() {}

  /**
   * Every proposal for the current partition epoch bumps that epoch, granted or not. Until the
   * leader sees the new epoch, it cannot know whether a copy of its proposal is still in flight.
   */
  static void handle(MetadataDelta delta, AlterPartition request) {
    PartitionState state = delta.partitionState(request.partition());
    boolean leavesIsr = removesOnlyProposer(state, request);
    if (state.partitionEpoch() != request.partitionEpoch()
        || (state.leader() != request.proposer() && !leavesIsr)) {
      return;
    }
    boolean granted =
        request.isr().isEmpty()
            ? leavesIsr
            : isValidIsr(delta.withStalePartitionStates(), state, request.isr());
    List<Integer> newIsr = state.replicas().stream().filter(request.isr()::containsKey).toList();
    PartitionChangeBuilder.change(
        delta,
        request.partition(),
        builder -> {
          if (granted) {
            builder.setIsr(newIsr);
          }
          if (granted && leavesIsr) {
            // A replica leaves the ISR by itself when its log has failed, stalled or lost records.
            builder.markLogLost(List.of(request.proposer()));
          }
          builder.bumpPartitionEpoch();
        });
  }

  private static boolean removesOnlyProposer(PartitionState state, AlterPartition request) {
    Set<Integer> others = new HashSet<>(state.isr());
    return others.remove(request.proposer()) && others.equals(request.isr().keySet());
  }

  /** A replica that has restarted since the leader heard from it may have lost records. */
  private static boolean isValidIsr(
      Metadata metadata, PartitionState state, Map<Integer, UUID> incarnations) {
    return state.replicas().containsAll(incarnations.keySet())
        && incarnations.keySet().stream().allMatch(metadata::isUp)
        && incarnations.entrySet().stream()
            .allMatch(each -> metadata.isRegistered(each.getKey(), each.getValue()));
  }
}
