package dev.millrace.stream.catchup;

import dev.millrace.bus.Loop;
import io.vertx.core.Future;
import java.util.concurrent.Callable;
import java.util.function.LongSupplier;

/**
 * Lends replays one compute worker, beside the background workers, while nothing is being written
 * to the node. Those leave half of the cores to live traffic, and there is none then. Thread-safe.
 */
public final class SpareWorker {
  private static final long STORED_QUIET_MS = 100;

  /** This count is brought up to date only once a second. */
  private static final long REPLICATED_QUIET_MS = 1500;

  private static final class Traffic {
    private final LongSupplier bytes;
    private final long quietMs;
    private long seenBytes;
    private long busyUntilMs = Long.MIN_VALUE;

    Traffic(LongSupplier bytes, long quietMs) {
      this.bytes = bytes;
      this.quietMs = quietMs;
    }

    boolean isQuiet(long nowMs) {
      long total = bytes.getAsLong();
      busyUntilMs = total == seenBytes ? busyUntilMs : nowMs + quietMs;
      seenBytes = total;
      return nowMs >= busyUntilMs;
    }
  }

  private final Traffic stored;
  private final Traffic replicated;
  private boolean isTaken;

  /** Takes the counts of the bytes that the node has appended as a leader, and as a follower. */
  public SpareWorker(LongSupplier storedBytes, LongSupplier replicatedBytes) {
    stored = new Traffic(storedBytes, STORED_QUIET_MS);
    replicated = new Traffic(replicatedBytes, REPLICATED_QUIET_MS);
  }

  /** Runs the job on the spare worker if that can be had, and else in the background. */
  <T> Future<T> run(Loop loop, Callable<T> job) {
    return tryTake(loop.monotonicMs())
        ? loop.computeWorkers().run(job).andThen(unused -> release())
        : loop.backgroundWorkers().run(job);
  }

  synchronized boolean tryTake(long nowMs) {
    if (!stored.isQuiet(nowMs) || !replicated.isQuiet(nowMs) || isTaken) {
      return false;
    }
    isTaken = true;
    return true;
  }

  synchronized void release() {
    isTaken = false;
  }
}
