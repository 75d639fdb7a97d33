package dev.millrace.metadata.controller;

import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataDelta;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.controller.ControllerRequest.ElectLeader;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import java.util.function.IntPredicate;

/**
 * Preferred and unclean leader elections. When a leader leaves the ISR, {@link
 * PartitionChangeBuilder} elects the first replica that is still in it. When none is, {@link
 * UncleanRecovery} takes over.
 */
final class LeaderElection {
  private LeaderElection() {}

  static void handle(MetadataDelta delta, ElectLeader request) {
    PartitionState state = delta.partitionState(request.partition());
    int preferred = state.replicas().get(0);
    if (request.unclean() ? state.hasLeader() : state.leader() == preferred) {
      throw new BrokerException(
          ErrorCode.ELECTION_NOT_NEEDED, "Node " + state.leader() + " already leads");
    }
    if (request.unclean()) {
      electUncleanly(delta, request.partition(), state);
    } else if (state.isr().contains(preferred)) {
      elect(delta, request.partition(), preferred);
    } else {
      throw new BrokerException(
          ErrorCode.PREFERRED_LEADER_NOT_AVAILABLE, "Node " + preferred + " is not in sync");
    }
  }

  /**
   * Gives each partition back to its preferred replica, if that is in sync.
   *
   * @param isStable whether a node has been up for long enough to take partitions back
   */
  static void electPreferredLeaders(MetadataDelta delta, IntPredicate isStable) {
    Metadata metadata = delta.metadata();
    metadata.forEachPartition(
        (id, state) -> {
          int preferred = state.replicas().get(0);
          if (state.leader() == preferred) {
            return;
          }
          // With one replica there are no logs to compare, so no unclean recovery is needed.
          boolean isOnlyReplica = state.replicas().size() == 1 && metadata.isUp(preferred);
          if (isOnlyReplica || (isStable.test(preferred) && state.isr().contains(preferred))) {
            elect(delta, id, preferred);
          }
        });
  }

  static void elect(MetadataDelta delta, PartitionId id, int node) {
    PartitionChangeBuilder.change(delta, id, builder -> builder.elect(node));
  }

  /** An operator gives up on the replicas that are down, and on the records that only they have. */
  private static void electUncleanly(MetadataDelta delta, PartitionId id, PartitionState state) {
    int node =
        state.candidates().outOfSync().stream()
            .filter(delta.withStalePartitionStates()::isUp)
            .findFirst()
            .orElseThrow(
                () ->
                    new BrokerException(
                        ErrorCode.ELIGIBLE_LEADERS_NOT_AVAILABLE, "No replica is up"));
    PartitionChangeBuilder.change(
        delta, id, builder -> builder.markLogLost(state.replicas()).elect(node));
  }
}
