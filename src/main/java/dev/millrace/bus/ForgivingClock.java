package dev.millrace.bus;

import java.util.function.LongSupplier;

/**
 * Leaves out the node's own pauses, during which clients' requests waited unread. Any time between
 * two readings is taken for one, but for a planned sleep and {@link #LONGEST_STEP_MS}.
 */
public final class ForgivingClock implements Clock {
  public static final long LONGEST_STEP_MS = 500;

  private final LongSupplier realSteadyMs;
  private final LongSupplier realWallMs;
  private long lastReadMs;
  private long sleepsUntilMs;
  private long nowMs;

  public ForgivingClock(LongSupplier realSteadyMs, LongSupplier realWallMs) {
    this.realSteadyMs = realSteadyMs;
    this.realWallMs = realWallMs;
    lastReadMs = realSteadyMs.getAsLong();
    sleepsUntilMs = lastReadMs;
  }

  /** It may not be read for so long after the last reading. This replaces any earlier plan. */
  public void planSleep(long sleepMs) {
    sleepsUntilMs = lastReadMs + sleepMs;
  }

  @Override
  public long steadyMs() {
    long readMs = realSteadyMs.getAsLong();
    long plannedMs = Math.max(sleepsUntilMs - lastReadMs, 0);
    nowMs += Math.min(readMs - lastReadMs, plannedMs + LONGEST_STEP_MS);
    lastReadMs = readMs;
    return nowMs;
  }

  @Override
  public long wallMs() {
    return realWallMs.getAsLong();
  }
}
