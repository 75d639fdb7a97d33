package dev.millrace.metadata;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where one partition lives.
 *
 * @param leaderEpoch grows whenever the leader changes, or is lost
 * @param version grows with every change
 * @param replicas the preferred leader first
 * @param inSync those that have every committed record, and that a commit waits for
 */
public record Placement(
    int leader,
    int leaderEpoch,
    int version,
    List<Integer> replicas,
    List<Integer> inSync,
    Fallback fallback,
    @Nullable Move move) {

  /** As Kafka's protocol says it. */
  public static final int NO_LEADER = -1;

  /**
   * Who can lead when nobody is in sync.
   *
   * @param former every replica that is not in sync, the one that was most lately first
   * @param eligible those that have every committed record still, since too few have been in sync
   *     for any commit since they left
   * @param doubted those that were eligible, but stopped uncleanly and may have lost their tails
   */
  public record Fallback(List<Integer> former, List<Integer> eligible, List<Integer> doubted) {
    static final Fallback NONE = new Fallback(List.of(), List.of(), List.of());
  }

  /** A reassignment under way. Meanwhile the replicas are those of both lists. */
  public record Move(List<Integer> from, List<Integer> to) {}

  public boolean hasLeader() {
    return leader != NO_LEADER;
  }

  /** Whether a move is adding this replica, and nothing relies on its log yet. */
  public boolean isAdding(int node) {
    return move != null
        && !move.from().contains(node)
        && !inSync.contains(node)
        && !fallback.eligible().contains(node)
        && !fallback.doubted().contains(node);
  }

  public boolean isUnderReplicated() {
    return inSync.size() < replicas.size();
  }

  /** The number of replicas, without those that a move is adding. */
  public int replicationFactor() {
    return move == null ? replicas.size() : move.from().size();
  }
}
