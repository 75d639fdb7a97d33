package dev.millrace.metadata.store;

import java.util.List;
import java.util.UUID;

/**
 * The metadata log as its leader sees it. In a cluster, the epoch is Raft's term and offsets are
 * its indexes. A single node has epoch 0, and counts versions of the metadata.
 *
 * @param highWatermark the offset after the last committed entry
 */
public record QuorumStatus(int leader, long epoch, long highWatermark, List<Replica> replicas) {
  public static final long UNKNOWN = -1;

  /**
   * One node's copy. Each number may be {@link #UNKNOWN}.
   *
   * @param isVoter false while it catches up to become one
   * @param lastHeardMs when it last answered the leader, by the leader's wall clock
   * @param lastCaughtUpMs when it last did so with all of the leader's log
   */
  public record Replica(
      int node,
      UUID folderId,
      boolean isVoter,
      long logEndOffset,
      long lastHeardMs,
      long lastCaughtUpMs) {}
}
