package dev.millrace.coordinator;

import java.util.function.LongSupplier;

/**
 * Leaves out the node's own pauses, during which clients' requests waited unread. It must be read
 * far more often than {@link #LONGEST_STEP_MS}.
 */
public final class ForgivingClock implements Clock {
  public static final long LONGEST_STEP_MS = 500;

  private final LongSupplier realSteadyMs;
  private final LongSupplier realWallMs;
  private long lastReadMs;
  private long nowMs;

  public ForgivingClock(LongSupplier realSteadyMs, LongSupplier realWallMs) {
    this.realSteadyMs = realSteadyMs;
    this.realWallMs = realWallMs;
    lastReadMs = realSteadyMs.getAsLong();
  }

  @Override
  public long steadyMs() {
    long readMs = realSteadyMs.getAsLong();
    nowMs += Math.min(readMs - lastReadMs, LONGEST_STEP_MS);
    lastReadMs = readMs;
    return nowMs;
  }

  @Override
  public long wallMs() {
    return realWallMs.getAsLong();
  }
}
