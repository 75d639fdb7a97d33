package dev.millrace.coordinator;

import dev.millrace.bus.ForgivingClock;
import dev.millrace.bus.Loop;

/**
 * Wakes a node's coordinators only while something is due. It sleeps half of the time that is left,
 * because the clock cannot tell a pause from a sleep: so a pause leaves every alarm the other half.
 */
final class Ticker {
  /** Alarms that lie close together share a tick. */
  static final long SHORTEST_SLEEP_MS = 50;

  private static final long LONGEST_SLEEP_MS = 60_000;

  private final Loop loop;
  private final ForgivingClock clock;
  private final Runnable tick;
  private long wakeMs = Alarms.NEVER;
  private long timer;

  /** Each {@code tick} must name again, to {@link #wakeFor}, whatever is still due. */
  Ticker(Loop loop, ForgivingClock clock, Runnable tick) {
    this.loop = loop;
    this.clock = clock;
    this.tick = tick;
  }

  void wakeFor(long dueMs) {
    if (dueMs == Alarms.NEVER) {
      return;
    }
    long nowMs = clock.steadyMs();
    long sleepMs = Math.min(Math.max((dueMs - nowMs) / 2, SHORTEST_SLEEP_MS), LONGEST_SLEEP_MS);
    if (nowMs + sleepMs >= wakeMs) {
      return;
    }
    if (wakeMs != Alarms.NEVER) {
      loop.cancel(timer);
    }
    wakeMs = nowMs + sleepMs;
    clock.planSleep(sleepMs);
    timer = loop.after(sleepMs, this::wake);
  }

  private void wake() {
    wakeMs = Alarms.NEVER;
    tick.run();
  }
}
