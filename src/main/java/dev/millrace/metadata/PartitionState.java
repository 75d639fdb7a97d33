package dev.millrace.metadata;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One partition's replicas, leader and ISR.
 *
 * @param leaderEpoch grows whenever the leader changes, or is lost
 * @param partitionEpoch grows with every change
 * @param replicas the preferred leader first
 * @param isr the in-sync replicas: they have every committed record, and a commit waits for them
 * @param resumeOffset where the partition goes on after the last election that may have lost
 *     records, past every offset that those can have had. 0 if there was none
 */
public record PartitionState(
    int leader,
    int leaderEpoch,
    int partitionEpoch,
    List<Integer> replicas,
    List<Integer> isr,
    LeaderCandidates candidates,
    @Nullable Reassignment reassignment,
    long resumeOffset) {

  /** The same value as in Kafka's protocol. */
  public static final int NO_LEADER = -1;

  /**
   * The replicas that can lead when the ISR is empty.
   *
   * @param outOfSync every replica outside the ISR, most recently in sync first
   * @param eligible the eligible leader replicas (ELR): they still have every committed record,
   *     because the ISR has been too small for any commit since they left it
   * @param lastKnownEligible replicas that were eligible, but shut down uncleanly and may have lost
   *     the ends of their logs
   */
  public record LeaderCandidates(
      List<Integer> outOfSync, List<Integer> eligible, List<Integer> lastKnownEligible) {
    public static final LeaderCandidates NONE =
        new LeaderCandidates(List.of(), List.of(), List.of());

    /** Whether any of them had every committed record, and is not known to have lost one. */
    public boolean hasComplete() {
      return !eligible.isEmpty() || !lastKnownEligible.isEmpty();
    }
  }

  /**
   * A reassignment in progress. Until it completes, the partition has the replicas of both lists.
   */
  public record Reassignment(List<Integer> from, List<Integer> to) {}

  /** For a partition that has never lost records. */
  public PartitionState(
      int leader,
      int leaderEpoch,
      int partitionEpoch,
      List<Integer> replicas,
      List<Integer> isr,
      LeaderCandidates candidates,
      @Nullable Reassignment reassignment) {
    this(leader, leaderEpoch, partitionEpoch, replicas, isr, candidates, reassignment, 0);
  }

  public boolean hasLeader() {
    return leader != NO_LEADER;
  }

  /** Whether a reassignment is adding this replica, and nothing relies on its log yet. */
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

  /** The replicas that the partition will have when its reassignment, if any, is complete. */
  public List<Integer> targetReplicas() {
    return reassignment == null ? replicas : reassignment.to();
  }

  /** The number of replicas, without those that a reassignment is adding. */
  public int replicationFactor() {
    return reassignment == null ? replicas.size() : reassignment.from().size();
  }
}
