package dev.millrace.bus;

import java.util.function.LongSupplier;

/**
 * A monotonic clock that does not count the node's own pauses, so that clients whose requests
 * waited unread do not time out. Between two readings it advances by at most the planned sleep plus
 * {@link #MAX_STEP_MS}.
 */
public final class PauseAwareClock implements Clock {
  public static final long MAX_STEP_MS = 500;

  private final LongSupplier realMonotonicMs;
  private final LongSupplier realWallMs;
  private long lastReadMs;
  private long sleepsUntilMs;
  private long nowMs;

  public PauseAwareClock(LongSupplier realMonotonicMs, LongSupplier realWallMs) {
    this.realMonotonicMs = realMonotonicMs;
    this.realWallMs = realWallMs;
    lastReadMs = realMonotonicMs.getAsLong();
    sleepsUntilMs = lastReadMs;
  }

  /**
   * Says that the clock may go unread for this long after the last reading. Replaces an earlier
   * plan.
   */
  public void planSleep(long sleepMs) {
    sleepsUntilMs = lastReadMs + sleepMs;
  }

  @Override
  public long monotonicMs() {
    long readMs = realMonotonicMs.getAsLong();
    long plannedMs = Math.max(sleepsUntilMs - lastReadMs, 0);
    nowMs += Math.min(readMs - lastReadMs, plannedMs + MAX_STEP_MS);
    lastReadMs = readMs;
    return nowMs;
  }

  @Override
  public long wallMs() {
    return realWallMs.getAsLong();
  }
}
