package dev.millrace.bus;

import java.util.function.LongSupplier;

/**
 * Leaves out the node's own pauses, during which clients' requests waited unread. Any time between
 * two readings is taken for one, but for a planned sleep and {@link #MAX_STEP_MS}.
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

  /** It may not be read for so long after the last reading. This replaces any earlier plan. */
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
