package dev.millrace.partition;

import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.Placement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * What a leader knows of its followers in one epoch, and what follows from it: how far records are
 * committed, and who should be in sync. It does no I/O.
 */
final class Followers {
  /** A follower that has been behind for this long is dropped, so that commits go on without it. */
  static final long MAX_LAG_MS = 5000;

  private static final long UNHEARD = -1;

  private static final class Progress {
    @Nullable UUID run;
    long placementVersion = UNHEARD;
    long startOffset = UNHEARD;
    long endOffset = UNHEARD;
    long compactedOffset;

    /** It had everything that the leader had at this time. */
    long caughtUpMs;

    // Under steady writes it is never at the end, so it is timed against where the end once was.
    long goalOffset = Long.MAX_VALUE;
    long goalMs;
  }

  private final int self;
  private final long epochStartOffset;
  private final Map<Integer, Progress> progress = new HashMap<>();
  private Placement placement;

  /** Stands until the placement has a new version. Commits wait for its members meanwhile. */
  private @Nullable List<Integer> proposed;

  Followers(int self, Placement placement, long epochStartOffset, long nowMs) {
    this.self = self;
    this.placement = placement;
    this.epochStartOffset = epochStartOffset;
    onPlacement(placement, nowMs);
  }

  void onPlacement(Placement changed, long nowMs) {
    if (changed.version() != placement.version()) {
      proposed = null;
    }
    placement = changed;
    progress.keySet().retainAll(changed.replicas());
    for (int node : changed.replicas()) {
      if (node != self && !progress.containsKey(node)) {
        var fresh = new Progress();
        fresh.caughtUpMs = nowMs;
        progress.put(node, fresh);
      }
    }
  }

  void onAppend(long endOffsetBefore, long nowMs) {
    for (Progress follower : progress.values()) {
      if (follower.endOffset >= endOffsetBefore) {
        follower.caughtUpMs = nowMs;
      }
    }
  }

  /** The follower's log has been checked to be a prefix of the leader's. */
  void onFetch(int node, UUID run, Replicate.Tail tail, long leaderEndOffset, long nowMs) {
    Progress follower = progress.get(node);
    if (follower == null) {
      return;
    }
    follower.run = run;
    follower.placementVersion = tail.placementVersion();
    follower.startOffset = tail.startOffset();
    follower.endOffset = tail.endOffset();
    follower.compactedOffset = tail.compacting().compactedOffset();
    if (follower.endOffset >= follower.goalOffset) {
      follower.caughtUpMs = Math.max(follower.caughtUpMs, follower.goalMs);
    }
    if (follower.endOffset >= follower.goalOffset || follower.goalOffset == Long.MAX_VALUE) {
      follower.goalOffset = leaderEndOffset;
      follower.goalMs = nowMs;
    }
  }

  /**
   * The offset below which every replica that counts has all records. With fewer than {@code
   * quorum} in sync nothing is committed, which keeps those that left fit to lead.
   */
  long committable(long ownEndOffset, int quorum) {
    return placement.inSync().size() < quorum
        ? UNHEARD
        : least(ownEndOffset, each -> each.endOffset);
  }

  /** The offset below which every replica that counts has deleted its records. */
  long leastStart(long ownStartOffset) {
    return least(ownStartOffset, each -> each.startOffset);
  }

  /**
   * The offset below which every replica, in sync or not, has compacted its log. None of them has a
   * record that a tombstone down there deletes, so none can bring it back, or hand it to another.
   */
  long leastCompacted(long ownCompactedOffset) {
    long least = ownCompactedOffset;
    for (Progress follower : progress.values()) {
      least = Math.min(least, follower.compactedOffset);
    }
    return least;
  }

  /** The in-sync set to ask the controller for, if it should change. */
  @Nullable List<Integer> proposal(
      Metadata metadata, Bounds committed, long endOffset, long nowMs) {
    if (proposed == null) {
      List<Integer> wanted = new ArrayList<>();
      for (int node : placement.replicas()) {
        if (node == self || belongs(node, metadata, committed, endOffset, nowMs)) {
          wanted.add(node);
        }
      }
      boolean same =
          wanted.size() == placement.inSync().size() && wanted.containsAll(placement.inSync());
      proposed = same ? null : wanted;
    }
    return proposed;
  }

  boolean hasProposal() {
    return proposed != null;
  }

  /** The run that the follower's progress was heard from, if it has been heard. */
  @Nullable UUID runOf(int node) {
    Progress follower = progress.get(node);
    return follower == null ? null : follower.run;
  }

  private boolean belongs(
      int node, Metadata metadata, Bounds committed, long endOffset, long nowMs) {
    Progress follower = progress.get(node);
    if (follower == null
        || (follower.endOffset < endOffset && nowMs - follower.caughtUpMs > MAX_LAG_MS)) {
      return false;
    }
    // A new leader's watermark may be behind what its predecessor committed, but its log is not.
    return placement.inSync().contains(node)
        || (follower.endOffset >= Math.max(committed.highWatermark(), epochStartOffset)
            && follower.startOffset >= committed.startOffset()
            // Under an earlier placement it may since have deleted its log, or cut out damage.
            && follower.placementVersion == placement.version()
            && follower.run != null
            && metadata.isUp(node)
            && metadata.isRunning(node, follower.run));
  }

  private long least(long own, ToLongFunction<Progress> offset) {
    long least = own;
    for (Map.Entry<Integer, Progress> follower : progress.entrySet()) {
      Integer node = follower.getKey();
      if (placement.inSync().contains(node) || (proposed != null && proposed.contains(node))) {
        least = Math.min(least, offset.applyAsLong(follower.getValue()));
      }
    }
    return least;
  }
}
