package dev.millrace.partition.leader;

import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.PartitionState;
import dev.millrace.partition.api.OffsetBounds;
import dev.millrace.partition.api.ReplicaFetchRequest;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Decides when the leader shrinks and expands the ISR, and how far the high watermark may advance,
 * from the followers' progress in one leader epoch. It does no I/O.
 */
public final class IsrTracker {
  /** A follower that lags for this long leaves the ISR, so that commits go on without it. */
  static final long MAX_LAG_MS = 5000;

  private static final long UNKNOWN = -1;

  private static final class FollowerProgress {
    @Nullable UUID incarnation;
    long partitionEpoch = UNKNOWN;
    long startOffset = UNKNOWN;
    long endOffset = UNKNOWN;
    long compactedOffset;

    /** The follower has all that the leader had at this time. */
    long caughtUpMs;

    // Under steady writes a follower is never at the log end, so it is timed against an earlier log
    // end offset.
    long catchUpTargetOffset = Long.MAX_VALUE;
    long catchUpTargetMs;
  }

  private final int leaderId;
  private final long epochStartOffset;
  private final Map<Integer, FollowerProgress> progress = new HashMap<>();
  private PartitionState partitionState;

  /**
   * The ISR that was proposed to the controller, until the partition epoch changes. Commits wait
   * for its members meanwhile.
   */
  private @Nullable List<Integer> pendingIsr;

  public IsrTracker(
      int leaderId, PartitionState partitionState, long epochStartOffset, long nowMs) {
    this.leaderId = leaderId;
    this.partitionState = partitionState;
    this.epochStartOffset = epochStartOffset;
    onPlacement(partitionState, nowMs);
  }

  void onPlacement(PartitionState changed, long nowMs) {
    if (changed.partitionEpoch() != partitionState.partitionEpoch()) {
      pendingIsr = null;
    }
    partitionState = changed;
    progress.keySet().retainAll(changed.replicas());
    for (int node : changed.replicas()) {
      if (node != leaderId && !progress.containsKey(node)) {
        var fresh = new FollowerProgress();
        fresh.caughtUpMs = nowMs;
        progress.put(node, fresh);
      }
    }
  }

  void onAppend(long endOffsetBefore, long nowMs) {
    for (FollowerProgress follower : progress.values()) {
      if (follower.endOffset >= endOffsetBefore) {
        follower.caughtUpMs = nowMs;
      }
    }
  }

  /** The follower's log has been checked to be a prefix of the leader's. */
  public void onFetch(
      int node,
      UUID incarnation,
      ReplicaFetchRequest.FollowerPosition position,
      long leaderEndOffset,
      long nowMs) {
    FollowerProgress follower = progress.get(node);
    if (follower == null) {
      return;
    }
    follower.incarnation = incarnation;
    follower.partitionEpoch = position.partitionEpoch();
    follower.startOffset = position.logStartOffset();
    follower.endOffset = position.logEndOffset();
    follower.compactedOffset = position.compaction().compactedOffset();
    if (follower.endOffset >= follower.catchUpTargetOffset) {
      follower.caughtUpMs = Math.max(follower.caughtUpMs, follower.catchUpTargetMs);
    }
    if (follower.endOffset >= follower.catchUpTargetOffset
        || follower.catchUpTargetOffset == Long.MAX_VALUE) {
      follower.catchUpTargetOffset = leaderEndOffset;
      follower.catchUpTargetMs = nowMs;
    }
  }

  /**
   * The offset below which every member of the ISR, and of the pending ISR, has all records. With
   * an ISR smaller than {@code minIsr} nothing is committed, which keeps the replicas that left it
   * eligible to lead.
   */
  long committableOffset(long ownEndOffset, int minIsr) {
    return partitionState.isr().size() < minIsr
        ? UNKNOWN
        : min(ownEndOffset, each -> each.endOffset);
  }

  /** The lowest log start offset in the ISR and the pending ISR. */
  long minLogStartOffset(long ownStartOffset) {
    return min(ownStartOffset, each -> each.startOffset);
  }

  /**
   * The offset below which every replica, in sync or not, has compacted its log. None of them has a
   * record that a tombstone down there deletes, so none can bring it back, or hand it to another.
   */
  public long minCompactedOffset(long ownCompactedOffset) {
    long min = ownCompactedOffset;
    for (FollowerProgress follower : progress.values()) {
      min = Math.min(min, follower.compactedOffset);
    }
    return min;
  }

  /** The ISR to propose to the controller, or null if it should not change. */
  @Nullable List<Integer> proposeIsr(
      Metadata metadata, OffsetBounds committed, long endOffset, long nowMs) {
    if (pendingIsr == null) {
      List<Integer> wanted = new ArrayList<>();
      for (int node : partitionState.replicas()) {
        if (node == leaderId || belongsInIsr(node, metadata, committed, endOffset, nowMs)) {
          wanted.add(node);
        }
      }
      boolean same =
          wanted.size() == partitionState.isr().size() && wanted.containsAll(partitionState.isr());
      pendingIsr = same ? null : wanted;
    }
    return pendingIsr;
  }

  boolean hasPendingIsr() {
    return pendingIsr != null;
  }

  /** The incarnation that sent the follower's last fetch, or null if there was none. */
  @Nullable UUID incarnationOf(int node) {
    FollowerProgress follower = progress.get(node);
    return follower == null ? null : follower.incarnation;
  }

  private boolean belongsInIsr(
      int node, Metadata metadata, OffsetBounds committed, long endOffset, long nowMs) {
    FollowerProgress follower = progress.get(node);
    if (follower == null
        || (follower.endOffset < endOffset && nowMs - follower.caughtUpMs > MAX_LAG_MS)) {
      return false;
    }
    // A new leader's high watermark may be behind what its predecessor committed, but its log end
    // offset is not.
    return partitionState.isr().contains(node)
        || (follower.endOffset >= Math.max(committed.highWatermark(), epochStartOffset)
            && follower.startOffset >= committed.logStartOffset()
            // Since a fetch in an earlier partition epoch, the follower may have deleted or
            // truncated its log.
            && follower.partitionEpoch == partitionState.partitionEpoch()
            && follower.incarnation != null
            && metadata.isUp(node)
            && metadata.isRegistered(node, follower.incarnation));
  }

  private long min(long own, ToLongFunction<FollowerProgress> offset) {
    long min = own;
    for (Map.Entry<Integer, FollowerProgress> follower : progress.entrySet()) {
      Integer node = follower.getKey();
      if (partitionState.isr().contains(node)
          || (pendingIsr != null && pendingIsr.contains(node))) {
        min = Math.min(min, offset.applyAsLong(follower.getValue()));
      }
    }
    return min;
  }
}
