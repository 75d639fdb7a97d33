package dev.millrace.partition.leader;

import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.PartitionState;
import dev.millrace.partition.api.OffsetBounds;
import dev.millrace.partition.api.ReplicaFetchRequest.FollowerPosition;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Decides when the leader shrinks and expands the ISR, and how far the high watermark may advance,
 * from the followers' progress in one leader epoch. Only what a follower has durably counts, so one
 * whose disk stalls lags like one that stops fetching. It does no I/O.
 */
final class IsrTracker {
  /** A follower that lags for this long leaves the ISR, so that commits go on without it. */
  static final long MAX_LAG_MS = 5000;

  private static final long UNKNOWN = -1;

  private static final class FollowerProgress {
    @Nullable UUID incarnation;

    /** The incarnation whose progress the pending ISR was decided on. */
    @Nullable UUID proposedIncarnation;

    long partitionEpoch = UNKNOWN;
    long startOffset = UNKNOWN;
    long durableOffset = UNKNOWN;
    long compactedOffset;
    boolean isIncomplete;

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

  /** Where the leader's durable offset has stood behind its followers', or else unknown. */
  private long stalledOffset = UNKNOWN;

  private long stalledSinceMs;

  IsrTracker(int leaderId, PartitionState partitionState, long epochStartOffset, long nowMs) {
    this.leaderId = leaderId;
    this.partitionState = partitionState;
    this.epochStartOffset = epochStartOffset;
    onPartitionState(partitionState, nowMs);
  }

  void onPartitionState(PartitionState changed, long nowMs) {
    if (changed.partitionEpoch() != partitionState.partitionEpoch()) {
      pendingIsr = null;
    }
    partitionState = changed;
    progress.keySet().retainAll(changed.replicas());
    for (int node : changed.replicas()) {
      if (node != leaderId && !progress.containsKey(node)) {
        var follower = new FollowerProgress();
        follower.caughtUpMs = nowMs;
        progress.put(node, follower);
      }
    }
  }

  void onAppend(long endOffsetBefore, long nowMs) {
    for (FollowerProgress follower : progress.values()) {
      if (follower.durableOffset >= endOffsetBefore) {
        follower.caughtUpMs = nowMs;
      }
    }
  }

  /** The follower's log has been checked to be a prefix of the leader's. */
  void onFetch(
      int node, UUID incarnation, FollowerPosition position, long leaderEndOffset, long nowMs) {
    FollowerProgress follower = progress.get(node);
    if (follower == null) {
      return;
    }
    follower.incarnation = incarnation;
    follower.partitionEpoch = position.partitionEpoch();
    follower.isIncomplete = position.isIncomplete();
    follower.startOffset = position.logStartOffset();
    follower.durableOffset = position.progress().durableEndOffset();
    follower.compactedOffset = position.progress().compactedOffset();
    if (follower.durableOffset >= follower.catchUpTargetOffset) {
      follower.caughtUpMs = Math.max(follower.caughtUpMs, follower.catchUpTargetMs);
    }
    if (follower.durableOffset >= follower.catchUpTargetOffset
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
        : minOverIsr(ownEndOffset, each -> each.durableOffset);
  }

  /** The lowest log start offset in the ISR and the pending ISR. */
  long minLogStartOffset(long ownStartOffset) {
    return minOverIsr(ownStartOffset, each -> each.startOffset);
  }

  /**
   * The offset below which every replica, in sync or not, has compacted its log. No replica still
   * holds a record that a tombstone below it deletes, so those tombstones can be removed.
   */
  long minCompactedOffset(long ownCompactedOffset) {
    long min = ownCompactedOffset;
    for (FollowerProgress follower : progress.values()) {
      min = Math.min(min, follower.compactedOffset);
    }
    return min;
  }

  /** The ISR to propose to the controller, or null if it should not change. */
  @Nullable List<Integer> proposeIsr(
      Metadata metadata, OffsetBounds bounds, long endOffset, long nowMs) {
    if (pendingIsr == null) {
      List<Integer> isr = new ArrayList<>();
      for (int node : partitionState.replicas()) {
        if (node == leaderId || belongsInIsr(node, metadata, bounds, endOffset, nowMs)) {
          isr.add(node);
        }
      }
      boolean same =
          isr.size() == partitionState.isr().size() && isr.containsAll(partitionState.isr());
      pendingIsr = same ? null : isr;
      if (!same) {
        progress.values().forEach(follower -> follower.proposedIncarnation = follower.incarnation);
      }
    }
    return pendingIsr;
  }

  /**
   * Whether the leader should leave the ISR: its own syncs have got nowhere for as long as a
   * follower may lag, and the followers that are ahead of it are enough to commit without it. Call
   * it at regular intervals.
   */
  boolean isLeaderStalled(long ownDurableOffset, int minIsr, long nowMs) {
    long ahead =
        partitionState.isr().stream()
            .map(progress::get)
            .filter(follower -> follower != null && follower.durableOffset > ownDurableOffset)
            .count();
    if (ahead < minIsr) {
      stalledOffset = UNKNOWN;
      return false;
    }
    if (ownDurableOffset != stalledOffset) {
      stalledOffset = ownDurableOffset;
      stalledSinceMs = nowMs;
    }
    return pendingIsr == null && nowMs - stalledSinceMs >= MAX_LAG_MS;
  }

  /**
   * A new leader's high watermark may be behind what its predecessor committed, but the start of
   * its epoch is not.
   */
  boolean hasAllCommitted(long durableOffset, OffsetBounds bounds) {
    return durableOffset >= Math.max(bounds.highWatermark(), epochStartOffset);
  }

  boolean hasPendingIsr() {
    return pendingIsr != null;
  }

  /**
   * The incarnation that had sent the follower's last fetch when the pending ISR was decided, or
   * null if none had. A proposal is repeated, and a later incarnation may have lost its log.
   */
  @Nullable UUID proposedIncarnationOf(int node) {
    FollowerProgress follower = progress.get(node);
    return follower == null ? null : follower.proposedIncarnation;
  }

  private boolean belongsInIsr(
      int node, Metadata metadata, OffsetBounds bounds, long endOffset, long nowMs) {
    FollowerProgress follower = progress.get(node);
    if (follower == null || isLagging(follower, endOffset, nowMs)) {
      return false;
    }
    return partitionState.isr().contains(node) || canJoinIsr(node, follower, metadata, bounds);
  }

  /** The rule that shrinks the ISR. */
  private static boolean isLagging(FollowerProgress follower, long leaderEndOffset, long nowMs) {
    return follower.durableOffset < leaderEndOffset && nowMs - follower.caughtUpMs > MAX_LAG_MS;
  }

  /** The rule that expands the ISR. */
  private boolean canJoinIsr(
      int node, FollowerProgress follower, Metadata metadata, OffsetBounds bounds) {
    return hasAllCommitted(follower.durableOffset, bounds)
        && !follower.isIncomplete
        && follower.startOffset >= bounds.logStartOffset()
        // Since a fetch in an earlier partition epoch, the follower may have deleted or truncated
        // its log.
        && follower.partitionEpoch == partitionState.partitionEpoch()
        && follower.incarnation != null
        && metadata.isUp(node)
        && metadata.isRegistered(node, follower.incarnation);
  }

  /** The minimum over the leader, the ISR and the pending ISR. */
  private long minOverIsr(long own, ToLongFunction<FollowerProgress> offset) {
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
