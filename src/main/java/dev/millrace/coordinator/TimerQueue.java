package dev.millrace.coordinator;

import dev.millrace.bus.Clock;
import java.util.Comparator;
import java.util.NavigableSet;
import java.util.TreeSet;

/**
 * One shard's timers, in order of deadline. They run only from {@link #runDue}, so the shard needs
 * no real timer.
 */
public final class TimerQueue {
  /** The deadline when no timer is scheduled. */
  public static final long NEVER = Long.MAX_VALUE;

  private final Clock clock;
  private final NavigableSet<Timer> pending =
      new TreeSet<>(
          Comparator.<Timer>comparingLong(timer -> timer.dueMs)
              .thenComparingLong(timer -> timer.order));
  private long created;

  public TimerQueue(Clock clock) {
    this.clock = clock;
  }

  /** Creates a timer that is not scheduled yet. */
  public Timer create(Runnable action) {
    return new Timer(action, created++);
  }

  public long nextDueMs() {
    return pending.isEmpty() ? NEVER : pending.first().dueMs;
  }

  public void runDue() {
    long nowMs = clock.monotonicMs();
    while (!pending.isEmpty() && pending.first().dueMs <= nowMs) {
      Timer timer = pending.first();
      timer.cancel();
      timer.action.run();
    }
  }

  /** Runs its action at most once for each time that it is scheduled. */
  public final class Timer {
    private final Runnable action;
    private final long order;
    private long dueMs;
    private boolean scheduled;

    private Timer(Runnable action, long order) {
      this.action = action;
      this.order = order;
    }

    public void schedule(long delayMs) {
      cancel();
      dueMs = clock.monotonicMs() + Math.max(delayMs, 1);
      scheduled = true;
      pending.add(this);
    }

    public void cancel() {
      if (scheduled) {
        scheduled = false;
        pending.remove(this);
      }
    }

    public boolean isScheduled() {
      return scheduled;
    }
  }
}
