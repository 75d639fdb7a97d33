package dev.millrace.partition;

import dev.millrace.bus.Loop;
import dev.millrace.model.Workers;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.concurrent.Callable;
import java.util.function.LongSupplier;

/**
 * Runs compaction's steps on the background workers, and rests between them while clients are
 * writing, whose delays would else show it. It rests only as far as it stays well ahead of what
 * compacted topics take in.
 */
final class CompactionPace implements Workers {
  static final int STEP_BYTES = 4 << 20;

  private static final int REST_PER_WORK = 4;
  private static final long LONGEST_REST_MS = 200;

  /** A pass reads each new byte twice and the old ones once, and may have to be repeated. */
  private static final int READ_PER_APPENDED = 8;

  private final Loop loop;
  private final LongSupplier storedBytes;
  private long appendedPerSecond;
  private long restsUntilMs = Long.MIN_VALUE;

  /** {@code storedBytes} counts all that the node has stored for clients. */
  CompactionPace(Loop loop, LongSupplier storedBytes) {
    this.loop = loop;
    this.storedBytes = storedBytes;
  }

  /** What this verticle's compacted partitions have taken in the last second. */
  void noteAppended(long bytes) {
    appendedPerSecond = bytes;
  }

  @Override
  public <T> Future<T> run(Callable<T> step) {
    long nowMs = loop.steadyMs();
    if (restsUntilMs <= nowMs) {
      return work(step);
    }
    Promise<Void> rested = Promise.promise();
    loop.after(restsUntilMs - nowMs, rested::complete);
    return rested.future().compose(unused -> work(step));
  }

  private long restMs(long workMs) {
    long affordedMs =
        1000L * STEP_BYTES / READ_PER_APPENDED / Math.max(1, appendedPerSecond) - workMs;
    return Math.max(0, Math.min(affordedMs, Math.min(REST_PER_WORK * workMs, LONGEST_REST_MS)));
  }

  private <T> Future<T> work(Callable<T> step) {
    long beganMs = loop.steadyMs();
    long storedBefore = storedBytes.getAsLong();
    return loop.backgroundWorkers()
        .run(step)
        .andThen(
            unused -> {
              long nowMs = loop.steadyMs();
              if (storedBytes.getAsLong() > storedBefore) {
                restsUntilMs = nowMs + restMs(nowMs - beganMs);
              }
            });
  }
}
