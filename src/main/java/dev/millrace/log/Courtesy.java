package dev.millrace.log;

/**
 * Makes a worker's long task give way often. Java's thread priorities do nothing on Linux, where an
 * event loop that wakes on a busy core can wait for milliseconds.
 */
final class Courtesy {
  private static final long SHORTEST_TURN_NANOS = 100_000;
  private static final long LONGEST_TURN_NANOS = 50_000_000;
  private static final ThreadLocal<Courtesy> OF_THREAD = ThreadLocal.withInitial(Courtesy::new);

  private long turnEndNanos = System.nanoTime();

  private Courtesy() {}

  @SuppressWarnings("ThreadPriorityCheck") // Only delay depends on it.
  static void giveWay() {
    Courtesy own = OF_THREAD.get();
    long beforeNanos = System.nanoTime();
    if (beforeNanos - own.turnEndNanos > 0) {
      Thread.yield();
      long nowNanos = System.nanoTime();
      // Where others want the whole core, a turn grows with the wait, or the task would starve.
      long turnNanos = Math.min(4 * (nowNanos - beforeNanos), LONGEST_TURN_NANOS);
      own.turnEndNanos = nowNanos + Math.max(turnNanos, SHORTEST_TURN_NANOS);
    }
  }
}
