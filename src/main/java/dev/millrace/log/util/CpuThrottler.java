package dev.millrace.log.util;

import java.util.function.LongSupplier;

/**
 * Makes a worker's long task yield the CPU often. Java's thread priorities do nothing on Linux,
 * where an event loop that wakes on a busy core can wait for milliseconds.
 */
public final class CpuThrottler {
  private static final long MIN_SLICE_NANOS = 50_000;

  /** Live traffic hands the core back sooner than this. */
  private static final long BRIEF_WAIT_NANOS = 300_000;

  /** Caps one wait, so that a garbage collection is not mistaken for a busy core. */
  private static final long LONGEST_COUNTED_WAIT_NANOS = 8_000_000;

  private static final int WAITS_AVERAGED = 32;

  /** Reading the clock costs as much as a small record. This many bytes take some microseconds. */
  private static final int BYTES_PER_CLOCK_READ = 16 << 10;

  /** What a record or a batch costs beyond its size. */
  private static final int BYTES_PER_ITEM = 256;

  private static final ThreadLocal<CpuThrottler> OF_THREAD =
      ThreadLocal.withInitial(() -> new CpuThrottler(System::nanoTime, Thread::yield));

  private final LongSupplier clock;
  private final Runnable yielder;
  private long bytesSinceClockRead;
  private long sliceEndNanos;
  private long averageWaitNanos;

  CpuThrottler(LongSupplier clock, Runnable yielder) {
    this.clock = clock;
    this.yielder = yielder;
    sliceEndNanos = clock.getAsLong();
  }

  /** Call after each piece of work, with that piece's size. */
  public static void maybeYield(int bytes) {
    OF_THREAD.get().recordWork(bytes);
  }

  void recordWork(int bytes) {
    bytesSinceClockRead += (long) bytes + BYTES_PER_ITEM;
    if (bytesSinceClockRead < BYTES_PER_CLOCK_READ) {
      return;
    }
    bytesSinceClockRead = 0;
    long beforeNanos = clock.getAsLong();
    if (beforeNanos - sliceEndNanos > 0) {
      yielder.run();
      long nowNanos = clock.getAsLong();
      sliceEndNanos = nowNanos + sliceAfter(nowNanos - beforeNanos);
    }
  }

  /**
   * The length of the next time slice. When other threads want the whole core, the slice grows with
   * the wait, or the task would starve. It must not grow after brief waits, which show that there
   * is live traffic to yield to.
   */
  private long sliceAfter(long waitNanos) {
    long counted = Math.min(waitNanos, LONGEST_COUNTED_WAIT_NANOS);
    averageWaitNanos += (counted - averageWaitNanos) / WAITS_AVERAGED;
    return Math.max(4 * (averageWaitNanos - BRIEF_WAIT_NANOS), MIN_SLICE_NANOS);
  }
}
