package dev.millrace.log.state;

import dev.millrace.log.txn.AbortedTxnCache;
import dev.millrace.record.Batch;
import java.util.function.Predicate;

/**
 * The state that a log's owner derives from batch headers and markers: its producers and their
 * transactions. The log snapshots, restores and replays it. While the log opens, calls come from a
 * worker; after that, only from the owner's event loop.
 */
public interface LogStateMachine {
  /**
   * Applies a stored batch, which is valid only during the call. Unless the batch is a marker, only
   * its header is readable.
   */
  void apply(Batch header, long nowMs);

  /** Batches that follow the restored snapshot were deleted, and will not be applied. */
  void skipDeleted();

  AbortedTxnCache aborts();

  void evictAbortsBelow(long markerOffset);

  /** The whole state, in bytes that carry their own version and are not changed afterwards. */
  byte[] snapshot();

  /**
   * Replaces the whole state. Throws {@code IllegalArgumentException} if the bytes are not a
   * snapshot.
   */
  void restore(byte[] snapshot);

  void reset();

  /**
   * Selects the batches that must keep their header when compaction removes all their records, so
   * that the state can still be derived, and the markers that must stay. Workers use the predicate,
   * so it must not change with the state.
   */
  Predicate<Batch> neededHeaders();
}
