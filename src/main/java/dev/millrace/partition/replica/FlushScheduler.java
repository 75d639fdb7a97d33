package dev.millrace.partition.replica;

import dev.millrace.bus.Loop;
import io.vertx.core.Future;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.Queue;
import java.util.Set;

/** Flushes logs in the background, within a second of a write if the disk keeps up. */
public final class FlushScheduler {
  /** Leaves the rest of the second for the flush itself. */
  private static final long DELAY_MS = 800;

  /**
   * Leaves workers free for the flushes that a client waits on, even with thousands of dirty
   * partitions.
   */
  private static final int MAX_CONCURRENT = 4;

  /** A log to flush. */
  public interface Flushable {
    boolean needsFlush();

    Future<Void> flush();
  }

  private final Loop loop;
  private final Set<Flushable> scheduled = new HashSet<>();
  private final Queue<Flushable> due = new ArrayDeque<>();
  private int running;

  public FlushScheduler(Loop loop) {
    this.loop = loop;
  }

  /** Flushes after at most {@code maxDelayMs}, unless a flush is already scheduled. */
  void flushSoon(Flushable log, long maxDelayMs) {
    if (scheduled.add(log)) {
      loop.after(
          Math.min(DELAY_MS, maxDelayMs),
          () -> {
            due.add(log);
            flushDue();
          });
    }
  }

  private void flushDue() {
    while (running < MAX_CONCURRENT && !due.isEmpty()) {
      Flushable log = due.remove();
      scheduled.remove(log);
      if (log.needsFlush()) {
        running++;
        log.flush().onComplete(unused -> loop.endOfTurn(this::onFlushed));
      }
    }
  }

  private void onFlushed() {
    running--;
    flushDue();
  }
}
