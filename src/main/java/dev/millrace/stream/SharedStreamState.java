package dev.millrace.stream;

import dev.millrace.stream.catchup.AsyncSemaphore;
import dev.millrace.stream.catchup.CatchUpCache;
import dev.millrace.stream.live.TailRegistry;
import dev.millrace.stream.snapshot.SnapshotLimits;

/** The caches, limits and tails that the subscriptions on all of a node's loops share. */
public final class SharedStreamState {
  private static final int MAX_CONCURRENT_CATCH_UP_READS = 4;

  private final TailRegistry tails = new TailRegistry();
  private final AsyncSemaphore catchUpPermits = new AsyncSemaphore(MAX_CONCURRENT_CATCH_UP_READS);
  private final CatchUpCache catchUpCache;
  private final SnapshotLimits snapshotLimits;

  /** The memory budgets are fractions of {@code heapBytes}. */
  public SharedStreamState(long heapBytes) {
    catchUpCache = new CatchUpCache(heapBytes);
    snapshotLimits = new SnapshotLimits(heapBytes);
  }

  TailRegistry tails() {
    return tails;
  }

  AsyncSemaphore catchUpPermits() {
    return catchUpPermits;
  }

  CatchUpCache catchUpCache() {
    return catchUpCache;
  }

  SnapshotLimits snapshotLimits() {
    return snapshotLimits;
  }
}
