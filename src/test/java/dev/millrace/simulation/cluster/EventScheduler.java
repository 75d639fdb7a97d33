package dev.millrace.simulation.cluster;

import java.util.PriorityQueue;
import java.util.Queue;

/** Virtual time, and the one thread on which everything happens. */
public final class EventScheduler {
  private static final int MAX_EVENTS_PER_MS = 200_000;

  private record Event(long atMs, long order, Runnable task) implements Comparable<Event> {
    @Override
    public int compareTo(Event other) {
      return atMs == other.atMs ? Long.compare(order, other.order) : Long.compare(atMs, other.atMs);
    }
  }

  private final Queue<Event> events = new PriorityQueue<>();
  private long nowMs;
  private long scheduled;

  public long nowMs() {
    return nowMs;
  }

  /** Tasks that are due at the same time run in the order given. */
  public void after(long delayMs, Runnable task) {
    events.add(new Event(nowMs + delayMs, scheduled++, task));
  }

  public void runFor(long durationMs) {
    long endMs = nowMs + durationMs;
    int atOnce = 0;
    while (!events.isEmpty() && events.element().atMs() <= endMs) {
      Event event = events.remove();
      atOnce = event.atMs() == nowMs ? atOnce + 1 : 0;
      Invariant.NOTHING_UNEXPECTED.require(atOnce < MAX_EVENTS_PER_MS, () -> "a loop spins");
      nowMs = event.atMs();
      event.task().run();
    }
    nowMs = endMs;
  }
}
