package dev.millrace.partition.follower;

import dev.millrace.log.Log;
import dev.millrace.log.format.EpochEnd;
import dev.millrace.metadata.PartitionState;
import dev.millrace.model.RateLimitedLog;
import dev.millrace.partition.api.ReplicaFetchResponse.FetchResult;
import dev.millrace.partition.replica.Replica;
import io.vertx.core.Future;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Truncates a follower's log: where it diverges from the leader's, where it ends in damage, and
 * wholly if it is stale or the leader's log does not continue it.
 */
final class FollowerTruncator {
  private static final Logger LOG = LoggerFactory.getLogger(FollowerTruncator.class);

  private static final RateLimitedLog REFUSALS = new RateLimitedLog(LOG);

  private FollowerTruncator() {}

  /**
   * Truncates by leader epoch, never by high watermark: a follower's high watermark lags, and
   * truncating to it would drop committed records. The next fetch shows whether the logs agree. It
   * fails rather than drop records that are known to be committed, and not given up on.
   */
  static Future<Void> truncateDiverged(Replica replica, FetchResult.DivergingEpoch leader) {
    Log log = replica.log();
    long ownEnd = log.endOfEpoch(leader.epoch()).map(EpochEnd::endOffset).orElse(log.endOffset());
    long offset = Math.min(leader.endOffset(), ownEnd);
    PartitionState state = replica.partitionState();
    long committed = replica.bounds().highWatermark();
    boolean dropsCommitted = Math.max(offset, log.startOffset()) < committed;
    // A leader may have forgotten the epochs of the records that it has deleted.
    if (dropsCommitted
        && committed > leader.logStartOffset()
        && committed >= state.resumeOffset()) {
      REFUSALS.warn(
          ("%s keeps its committed offsets %d to %d, which the leader on node %d does not have, and stays out of sync."
                  + " To give them up, stop this node and move the partition's folder away")
              .formatted(replica, offset, committed - 1, state.leader()));
      return Future.failedFuture("the leader lacks committed records");
    }
    LOG.info(
        "{}: dropping offsets {} to {}, which the leader does not have",
        replica,
        offset,
        log.endOffset() - 1);
    // Compaction may have removed records in favour of those that go now.
    return dropsCommitted && wasCompacted(replica)
        ? replica.truncateFullyAndStartAt(0)
        : replica.truncateTo(offset);
  }

  /** Call before a fetch. Returns the truncation, or null if the log needs none. */
  static @Nullable Future<Void> truncateIfCorrupt(Replica replica) {
    PartitionState state = replica.partitionState();
    OptionalLong tail = replica.integrity().takeUnreadableTail(state);
    if (tail.isPresent()) {
      LOG.warn("{} ends in damage, and is copied anew from offset {}", replica, tail.getAsLong());
      return replica.truncateTo(tail.getAsLong());
    }
    return null;
  }

  /** Call as a fetch is opened. */
  static boolean isStale(Replica replica) {
    return replica.progress().checkStale(wasCompacted(replica));
  }

  /** Call once the leader has confirmed that it has what this log has. */
  static Future<Void> truncateStale(Replica replica) {
    LOG.info("{} may have missed deletions or lost files, and is copied from its start", replica);
    return replica.truncateFullyAndStartAt(0);
  }

  /**
   * Empties the log unless the fetched batches continue it. The leader's log can start past the
   * follower's end, or inside a batch, which is then fetched whole.
   *
   * @param firstOffset of the fetched batches, or {@code Long.MAX_VALUE} if there are none
   */
  static Future<Void> truncateUnlessContinued(
      Replica replica, long leaderStartOffset, long firstOffset) {
    long endOffset = replica.log().endOffset();
    return leaderStartOffset <= endOffset && firstOffset >= endOffset
        ? Future.succeededFuture()
        : replica.truncateFullyAndStartAt(Math.min(firstOffset, leaderStartOffset));
  }

  private static boolean wasCompacted(Replica replica) {
    return replica.topic().settings().compacts() || replica.log().compactedOffset() > 0;
  }
}
