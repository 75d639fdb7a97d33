package dev.millrace.coordinator;

import dev.millrace.bus.Clock;
import java.util.Comparator;
import java.util.NavigableSet;
import java.util.TreeSet;

/** Everything that one coordinator has to do at some time. */
public final class Alarms {
  /** When nothing is due. */
  public static final long NEVER = Long.MAX_VALUE;

  private final Clock clock;
  private final NavigableSet<Alarm> pending =
      new TreeSet<>(
          Comparator.<Alarm>comparingLong(alarm -> alarm.dueMs)
              .thenComparingLong(alarm -> alarm.order));
  private long created;

  public Alarms(Clock clock) {
    this.clock = clock;
  }

  /** An alarm that is not set yet. */
  public Alarm create(Runnable action) {
    return new Alarm(action, created++);
  }

  public long nextDueMs() {
    return pending.isEmpty() ? NEVER : pending.first().dueMs;
  }

  public void ringDue() {
    long nowMs = clock.steadyMs();
    while (!pending.isEmpty() && pending.first().dueMs <= nowMs) {
      Alarm alarm = pending.first();
      alarm.cancel();
      alarm.action.run();
    }
  }

  /** Rings at most once for each time that it is set. */
  public final class Alarm {
    private final Runnable action;
    private final long order;
    private long dueMs;
    private boolean set;

    private Alarm(Runnable action, long order) {
      this.action = action;
      this.order = order;
    }

    public void setIn(long delayMs) {
      cancel();
      dueMs = clock.steadyMs() + Math.max(delayMs, 1);
      set = true;
      pending.add(this);
    }

    public void cancel() {
      if (set) {
        set = false;
        pending.remove(this);
      }
    }

    public boolean isSet() {
      return set;
    }
  }
}
