package dev.millrace.log;

/**
 * Makes one worker's long task give way often. Java's thread priorities do nothing on Linux, where
 * an event loop that wakes on a busy core can wait for milliseconds.
 */
final class Courtesy {
  private static final long TURN_NANOS = 100_000;

  private long gaveWayNanos = System.nanoTime();

  @SuppressWarnings("ThreadPriorityCheck") // Only delay depends on it.
  void giveWay() {
    if (System.nanoTime() - gaveWayNanos > TURN_NANOS) {
      Thread.yield();
      gaveWayNanos = System.nanoTime();
    }
  }
}
