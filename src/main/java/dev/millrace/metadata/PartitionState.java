package dev.millrace.metadata;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where one partition lives.
 *
 * @param leaderEpoch grows whenever the leader changes, or is lost
 * @param partitionEpoch grows with every change
 * @param replicas the preferred leader first
 * @param isr those that have every committed record, and that a commit waits for
 */
public record PartitionState(
    int leader,
    int leaderEpoch,
    int partitionEpoch,
    List<Integer> replicas,
    List<Integer> isr,
    LeaderCandidates candidates,
    @Nullable Reassignment reassignment) {

  /** As Kafka's protocol says it. */
  public static final int NO_LEADER = -1;

  /**
   * Who can lead when nobody is in sync.
   *
   * @param outOfSync every replica that is not in sync, the one that was most lately first
   * @param eligible those that have every committed record still, since too few have been in sync
   *     for any commit since they left
   * @param lastKnownEligible those that were eligible, but stopped uncleanly and may have lost
   *     their tails
   */
  public record LeaderCandidates(
      List<Integer> outOfSync, List<Integer> eligible, List<Integer> lastKnownEligible) {
    public static final LeaderCandidates NONE =
        new LeaderCandidates(List.of(), List.of(), List.of());
  }

  /** A reassignment under way. Meanwhile the replicas are those of both lists. */
  public record Reassignment(List<Integer> from, List<Integer> to) {}

  public boolean hasLeader() {
    return leader != NO_LEADER;
  }

  /** Whether a move is adding this replica, and nothing relies on its log yet. */
  public boolean isAdding(int node) {
    return reassignment != null
        && !reassignment.from().contains(node)
        && !isr.contains(node)
        && !candidates.eligible().contains(node)
        && !candidates.lastKnownEligible().contains(node);
  }

  public boolean isUnderReplicated() {
    return isr.size() < replicas.size();
  }

  /** The number of replicas, without those that a move is adding. */
  public int replicationFactor() {
    return reassignment == null ? replicas.size() : reassignment.from().size();
  }
}
