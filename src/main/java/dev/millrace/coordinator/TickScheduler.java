package dev.millrace.coordinator;

import dev.millrace.bus.Loop;
import dev.millrace.bus.PauseAwareClock;

/**
 * Ticks a node's shards only while a timer is scheduled. It sleeps half of the time that is left,
 * because the clock cannot tell a pause of the process from a sleep: so a pause leaves every timer
 * the other half.
 */
final class TickScheduler {
  /** Deadlines that lie close together share a tick. */
  static final long MIN_SLEEP_MS = 50;

  private static final long MAX_SLEEP_MS = 60_000;

  private final Loop loop;
  private final PauseAwareClock clock;
  private final Runnable tick;
  private long wakeMs = TimerQueue.NEVER;
  private long timer;

  /** Each {@code tick} must pass the deadlines that remain to {@link #wakeFor} again. */
  TickScheduler(Loop loop, PauseAwareClock clock, Runnable tick) {
    this.loop = loop;
    this.clock = clock;
    this.tick = tick;
  }

  void wakeFor(long dueMs) {
    if (dueMs == TimerQueue.NEVER) {
      return;
    }
    long nowMs = clock.monotonicMs();
    long sleepMs = Math.min(Math.max((dueMs - nowMs) / 2, MIN_SLEEP_MS), MAX_SLEEP_MS);
    if (nowMs + sleepMs >= wakeMs) {
      return;
    }
    if (wakeMs != TimerQueue.NEVER) {
      loop.cancel(timer);
    }
    wakeMs = nowMs + sleepMs;
    clock.planSleep(sleepMs);
    timer = loop.after(sleepMs, this::wake);
  }

  private void wake() {
    wakeMs = TimerQueue.NEVER;
    tick.run();
  }
}
