package dev.millrace.log.state;

import dev.millrace.log.txn.AbortedTxnCache;
import dev.millrace.record.Batch;
import java.util.function.Predicate;

/**
 * What a log's owner derives from batch headers and markers. While the log opens, calls come from a
 * worker; after that, only from the owner's thread.
 */
public interface LogStateMachine {
  /** Takes in a stored batch, during the call. Unless it is a marker, only its header is there. */
  void apply(Batch header, long nowMs);

  /** Batches that follow the restored snapshot were deleted, and will not be applied. */
  void skipDeleted();

  AbortedTxnCache aborts();

  void evictAbortsBelow(long markerOffset);

  /** The whole state, in bytes that carry their own version and are not changed afterwards. */
  byte[] snapshot();

  /** Replaces the whole state. Throws {@code IllegalArgumentException} if the bytes are none. */
  void restore(byte[] snapshot);

  void reset();

  /**
   * Which batches must leave their header behind when compaction takes all their records, so that
   * the state can still be derived, and which markers must stay. Workers use the answer, so it must
   * not change with the state.
   */
  Predicate<Batch> neededHeaders();
}
