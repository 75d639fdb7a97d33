package dev.millrace.log.state;

import dev.millrace.log.format.LeaderEpochHistory;
import dev.millrace.log.util.InvariantViolation;
import dev.millrace.record.Batch;

/**
 * The leader epochs of a log's batches.
 *
 * <p>Invariant: leader epochs never go back. An append is not held to the epochs of two kinds of
 * batch:
 *
 * <ul>
 *   <li>Those that recovery read. No checksum covers a batch's epoch, so a single flipped bit could
 *       otherwise keep the log offline after every restart.
 *   <li>Those below the log start offset. A follower that has deleted all its records copies
 *       whatever its leader has next, which after an unclean election can be of an older epoch.
 * </ul>
 */
final class LeaderEpochCache {
  private static final int ANY_EPOCH = Integer.MIN_VALUE;

  private LeaderEpochHistory history;

  /** Every batch at or past this offset was appended, and so checked, since the log was opened. */
  private long checkedFrom;

  /** The epoch of the last batch, if that is at or past {@link #checkedFrom}. */
  private int latestEpoch = ANY_EPOCH;

  LeaderEpochCache(LeaderEpochHistory recovered, long endOffset) {
    history = recovered;
    checkedFrom = endOffset;
  }

  /** Immutable, so workers can keep it. */
  LeaderEpochHistory history() {
    return history;
  }

  /** The lowest epoch that the next batch of a log with these bounds may have. */
  int minNextEpoch(long startOffset, long endOffset) {
    return endOffset > Math.max(startOffset, checkedFrom) ? latestEpoch : ANY_EPOCH;
  }

  static void checkOrder(int minEpoch, Batch next) {
    if (next.leaderEpoch() < minEpoch) {
      throw new InvariantViolation(
          "leader epochs never go back",
          "epoch "
              + next.leaderEpoch()
              + " at offset "
              + next.baseOffset()
              + " follows epoch "
              + minEpoch);
    }
  }

  void append(Batch header) {
    history = history.with(header);
    latestEpoch = header.leaderEpoch();
  }

  /** Drops the epochs that end at or below the new log start offset. */
  void truncateFromStart(long startOffset) {
    history = history.from(startOffset);
  }

  /** Drops the epochs that start at or past the new log end offset. */
  void truncateFromEnd(long endOffset) {
    history = history.before(endOffset);
    checkedFrom = Math.min(checkedFrom, endOffset);
    latestEpoch = history.at(endOffset).orElse(ANY_EPOCH);
  }

  void restartAt(long offset) {
    history = LeaderEpochHistory.EMPTY;
    checkedFrom = offset;
    latestEpoch = ANY_EPOCH;
  }
}
