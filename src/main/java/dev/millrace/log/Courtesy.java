package dev.millrace.log;

import java.util.function.LongSupplier;

/**
 * Makes a worker's long task give way often. Java's thread priorities do nothing on Linux, where an
 * event loop that wakes on a busy core can wait for milliseconds.
 */
final class Courtesy {
  private static final long SHORTEST_TURN_NANOS = 50_000;

  /** Live traffic hands the core back sooner than this. */
  private static final long BRIEF_WAIT_NANOS = 300_000;

  /** So that one pause, as for a collection, does not pass for a crowded core. */
  private static final long LONGEST_COUNTED_WAIT_NANOS = 8_000_000;

  private static final int WAITS_AVERAGED = 32;

  /** Reading the clock costs as much as a small record does. This much takes some microseconds. */
  private static final int BYTES_PER_LOOK = 16 << 10;

  /** What a record or a batch costs beyond its size. */
  private static final int BYTES_PER_ITEM = 256;

  private static final ThreadLocal<Courtesy> OF_THREAD =
      ThreadLocal.withInitial(() -> new Courtesy(System::nanoTime, Thread::yield));

  private final LongSupplier clock;
  private final Runnable yielding;
  private long bytesSinceLook;
  private long turnEndNanos;
  private long usualWaitNanos;

  Courtesy(LongSupplier clock, Runnable yielding) {
    this.clock = clock;
    this.yielding = yielding;
    turnEndNanos = clock.getAsLong();
  }

  /** Call it after each piece of work, with that piece's size. */
  static void giveWay(int bytes) {
    OF_THREAD.get().worked(bytes);
  }

  void worked(int bytes) {
    bytesSinceLook += (long) bytes + BYTES_PER_ITEM;
    if (bytesSinceLook < BYTES_PER_LOOK) {
      return;
    }
    bytesSinceLook = 0;
    long beforeNanos = clock.getAsLong();
    if (beforeNanos - turnEndNanos > 0) {
      yielding.run();
      long nowNanos = clock.getAsLong();
      turnEndNanos = nowNanos + turnAfter(nowNanos - beforeNanos);
    }
  }

  /**
   * Where others want the whole core, a turn grows with the wait, or the task would starve. It must
   * not grow after brief waits, which show that there is live traffic to give way to.
   */
  private long turnAfter(long waitNanos) {
    long counted = Math.min(waitNanos, LONGEST_COUNTED_WAIT_NANOS);
    usualWaitNanos += (counted - usualWaitNanos) / WAITS_AVERAGED;
    return Math.max(4 * (usualWaitNanos - BRIEF_WAIT_NANOS), SHORTEST_TURN_NANOS);
  }
}
