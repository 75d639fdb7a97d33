package dev.millrace.log.state;

import dev.millrace.log.format.LeaderEpochHistory;
import dev.millrace.log.util.InvariantViolation;
import dev.millrace.record.Batch;

/**
 * The leader epochs of a log's batches.
 *
 * <p>Invariant: leader epochs never go back from one append to the next. The check leaves out what
 * can go back without a bug:
 *
 * <ul>
 *   <li>The batches that recovery read. No checksum covers a batch's epoch, and a single node on a
 *       full disk can lead in an epoch that its metadata fails to store.
 *   <li>The order within one append. A leader's batches share one epoch, and a follower's are a
 *       copy of a log that may have been through the above.
 *   <li>The batches below the log start offset. A follower that has deleted all its records copies
 *       whatever its leader has next, which after an unclean election can be of an older epoch.
 * </ul>
 *
 * <p>The check can still fire without a bug: when a leader's log has a damaged epoch, and a
 * follower's fetch ends just where the epochs go back. Reopening that follower's log clears it.
 */
final class LeaderEpochCache {
  private static final int NO_EPOCH = Integer.MIN_VALUE;

  private LeaderEpochHistory history;

  /** Every batch at or past this offset was appended since the log was opened. */
  private long appendedFrom;

  /** The epoch of the last batch, if that is at or past {@link #appendedFrom}. */
  private int latestEpoch = NO_EPOCH;

  LeaderEpochCache(LeaderEpochHistory recovered, long endOffset) {
    history = recovered;
    appendedFrom = endOffset;
  }

  /** Immutable, so workers can keep it. */
  LeaderEpochHistory history() {
    return history;
  }

  /** Checks that an append that begins with this batch may follow a log with these bounds. */
  void checkAppend(Batch first, long startOffset, long endOffset) {
    if (first.leaderEpoch() < latestEpoch && endOffset > Math.max(startOffset, appendedFrom)) {
      throw new InvariantViolation(
          "leader epochs never go back",
          "epoch "
              + first.leaderEpoch()
              + " at offset "
              + first.baseOffset()
              + " follows epoch "
              + latestEpoch);
    }
  }

  void append(Batch header) {
    history = history.with(header);
    latestEpoch = header.leaderEpoch();
  }

  void skip(int epoch, long fromOffset) {
    history = history.with(epoch, fromOffset);
  }

  void restore(Batch header) {
    history = history.withRestored(header);
  }

  /** Drops the epochs that end at or below the new log start offset. */
  void truncateFromStart(long startOffset) {
    history = history.from(startOffset);
  }

  /** Drops the epochs that start at or past the new log end offset. */
  void truncateFromEnd(long endOffset) {
    history = history.before(endOffset);
    appendedFrom = Math.min(appendedFrom, endOffset);
    latestEpoch = history.at(endOffset).orElse(NO_EPOCH);
  }

  void restartAt(long offset) {
    history = LeaderEpochHistory.EMPTY;
    appendedFrom = offset;
    latestEpoch = NO_EPOCH;
  }
}
