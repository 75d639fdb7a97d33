package dev.millrace.partition.replica;

import dev.millrace.log.util.InvariantViolation;
import dev.millrace.metadata.PartitionState;
import dev.millrace.partition.api.OffsetBounds;
import org.jspecify.annotations.Nullable;

/**
 * What must always hold of a replica. Each check returns the violation, or null, and allocates
 * nothing while the invariant holds. A violation takes the partition offline on this node.
 */
public final class ReplicaInvariants {
  private ReplicaInvariants() {}

  /** Holds on a leader at all times, and on a follower whenever no truncation is in progress. */
  static @Nullable InvariantViolation checkOffsets(OffsetBounds bounds, long logEndOffset) {
    if (bounds.logStartOffset() <= bounds.lastStableOffset()
        && bounds.lastStableOffset() <= bounds.highWatermark()
        && bounds.highWatermark() <= logEndOffset) {
      return null;
    }
    return new InvariantViolation(
        "log start offset <= last stable offset <= high watermark <= log end offset",
        "log start offset %d, last stable offset %d, high watermark %d, log end offset %d"
            .formatted(
                bounds.logStartOffset(),
                bounds.lastStableOffset(),
                bounds.highWatermark(),
                logEndOffset));
  }

  /** Holds within one leader epoch. A follower's high watermark goes back when it truncates. */
  public static @Nullable InvariantViolation checkLeaderHighWatermark(long before, long after) {
    return neverGoesBack("a leader's high watermark", before, after);
  }

  /**
   * Holds while a replica is open, but not across a restart: a single node with a full disk uses
   * epochs that it cannot store. So the epochs in the log are not compared.
   */
  static @Nullable InvariantViolation checkEpochs(PartitionState before, PartitionState after) {
    InvariantViolation violation =
        neverGoesBack("the leader epoch", before.leaderEpoch(), after.leaderEpoch());
    return violation != null
        ? violation
        : neverGoesBack("the partition epoch", before.partitionEpoch(), after.partitionEpoch());
  }

  private static @Nullable InvariantViolation neverGoesBack(String what, long before, long after) {
    return after >= before
        ? null
        : new InvariantViolation(what + " never goes back", "from " + before + " to " + after);
  }
}
