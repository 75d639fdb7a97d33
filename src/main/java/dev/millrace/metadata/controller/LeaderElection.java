package dev.millrace.metadata.controller;

import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataDelta;
import dev.millrace.metadata.PartitionState;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import java.util.function.IntPredicate;

/**
 * Preferred leader elections. When a leader leaves the ISR, {@link PartitionChangeBuilder} elects
 * the first replica that is still in it. When none is, {@link UncleanRecovery} takes over.
 */
final class LeaderElection {
  private LeaderElection() {}

  static void electPreferred(MetadataDelta delta, PartitionId id) {
    PartitionState state = delta.partitionState(id);
    int preferred = state.replicas().get(0);
    if (state.leader() == preferred) {
      throw notNeeded(state);
    }
    if (state.isr().contains(preferred)) {
      elect(delta, id, preferred);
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
          // With one replica there are no logs to compare. It resigns if it has lost records.
          boolean isOnlyReplica =
              state.replicas().size() == 1
                  && state.candidates().hasComplete()
                  && metadata.isUp(preferred);
          if (isOnlyReplica || (isStable.test(preferred) && state.isr().contains(preferred))) {
            elect(delta, id, preferred);
          }
        });
  }

  static void elect(MetadataDelta delta, PartitionId id, int node) {
    PartitionChangeBuilder.change(delta, id, builder -> builder.elect(node));
  }

  /** Returns the state of a partition that an operator may force a leader on, or throws. */
  static PartitionState requireLeaderless(MetadataDelta delta, PartitionId id) {
    PartitionState state = delta.partitionState(id);
    if (state.hasLeader()) {
      throw notNeeded(state);
    }
    if (state.replicas().stream().noneMatch(delta.withStalePartitionStates()::isUp)) {
      throw new BrokerException(ErrorCode.ELIGIBLE_LEADERS_NOT_AVAILABLE, "No replica is up");
    }
    return state;
  }

  private static BrokerException notNeeded(PartitionState state) {
    return new BrokerException(
        ErrorCode.ELECTION_NOT_NEEDED, "Node " + state.leader() + " already leads");
  }
}
