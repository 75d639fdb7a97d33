package dev.millrace.stream.snapshot;

import dev.millrace.stream.catchup.AsyncSemaphore;
import java.util.concurrent.atomic.AtomicLong;

/** Bounds the memory of a node's snapshots, while they are scanned and then sent. Thread-safe. */
public final class SnapshotLimits {
  /** The most keys that a snapshot can have, over all its partitions. */
  public static final int MAX_KEYS = 250_000;

  private static final int MAX_CONCURRENT_SCANS = 2;

  private final AsyncSemaphore scanPermits = new AsyncSemaphore(MAX_CONCURRENT_SCANS);

  /** How many more offsets, at eight bytes each, the snapshots still to be sent may hold. */
  private final AtomicLong offsetsLeft;

  public SnapshotLimits(long heapBytes) {
    offsetsLeft = new AtomicLong(heapBytes / 16 / Long.BYTES);
  }

  AsyncSemaphore scanPermits() {
    return scanPermits;
  }

  boolean tryReserve(int offsets) {
    if (offsetsLeft.addAndGet(-offsets) < 0) {
      release(offsets);
      return false;
    }
    return true;
  }

  void release(int offsets) {
    offsetsLeft.addAndGet(offsets);
  }
}
