package dev.millrace.log.state;

import dev.millrace.log.format.RecoveryPoint;
import org.jspecify.annotations.Nullable;

/**
 * The writes that are durable through the write-ahead log, ahead of the recovery point.
 *
 * <p>Invariant: the durable point moves only over a whole prefix. Say write 7 is too large for the
 * write-ahead log, and writes 8 and 9 are logged. They count only once a flush has covered write 7.
 */
final class DurabilityTracker {
  /** Each write up to this one is flushed or logged. */
  private long durableWrites;

  /** Where {@link #durableWrites} ends. Null until a logged write has become durable. */
  private @Nullable RecoveryPoint durableEnd;

  // The latest unbroken run of logged writes. An earlier run that still waits is dropped: the flush
  // for the write that broke it covers that run too.
  private long writesBeforeRun;
  private long lastWriteOfRun;
  private @Nullable RecoveryPoint runEnd;

  /** Writes are logged in order, but not all of them. */
  void onLogged(long write, RecoveryPoint end, long flushedWrites) {
    if (write != lastWriteOfRun + 1) {
      writesBeforeRun = write - 1;
    }
    lastWriteOfRun = write;
    runEnd = end;
    onFlushed(flushedWrites);
  }

  void onFlushed(long flushedWrites) {
    if (writesBeforeRun <= durableWrites(flushedWrites)) {
      durableWrites = lastWriteOfRun;
      durableEnd = runEnd;
    }
  }

  long durableWrites(long flushedWrites) {
    return Math.max(durableWrites, flushedWrites);
  }

  /** A truncation comes after a flush, so what was logged before it no longer counts. */
  RecoveryPoint durablePoint(long flushedWrites, RecoveryPoint recoveryPoint) {
    return durableEnd != null && durableWrites > flushedWrites ? durableEnd : recoveryPoint;
  }
}
