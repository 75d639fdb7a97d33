package dev.millrace.stream.live;

import dev.millrace.bus.Loop;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Queue;
import java.util.stream.IntStream;

/**
 * Decides which cohort of a feed's readers is written to next. A busy topic with many readers
 * serves one cohort a round, with all the records since that cohort's last delivery. That takes no
 * more writes than serving everyone in every fifth round, but no record waits behind a thousand
 * sockets, and neither does the loop's other work.
 */
final class CohortScheduler {
  static final int COUNT = 5;

  interface Deliveries {
    boolean hasPending(int cohort);

    void deliver(int cohort);
  }

  private final Loop loop;
  private final Deliveries deliveries;
  private final Queue<Integer> longestWaitingFirst =
      new ArrayDeque<>(IntStream.range(0, COUNT).boxed().toList());
  private final long[] deliveredMs = new long[COUNT];
  private long maxDelayMs;
  private boolean isTimerSet;

  CohortScheduler(Loop loop, Deliveries deliveries) {
    this.loop = loop;
    this.deliveries = deliveries;
    Arrays.fill(deliveredMs, Long.MIN_VALUE);
  }

  /**
   * Serves the next cohort, and any that have waited for {@code maxDelayMs}: all of them after an
   * idle period, or if it is 0. A timer serves the others within that delay.
   */
  void onRound(long maxDelayMs) {
    this.maxDelayMs = maxDelayMs;
    deliverNext(loop.monotonicMs());
    deliverOverdue();
  }

  private void deliverOverdue() {
    long nowMs = loop.monotonicMs();
    for (int left = COUNT; left > 0 && nextDueMs() <= nowMs; left--) {
      deliverNext(nowMs);
    }
    if (!isTimerSet && IntStream.range(0, COUNT).anyMatch(deliveries::hasPending)) {
      isTimerSet = true;
      loop.after(
          nextDueMs() - nowMs,
          () -> {
            isTimerSet = false;
            deliverOverdue();
          });
    }
  }

  private long nextDueMs() {
    return deliveredMs[longestWaitingFirst.element()] + maxDelayMs;
  }

  private void deliverNext(long nowMs) {
    int cohort = longestWaitingFirst.remove();
    longestWaitingFirst.add(cohort);
    deliveredMs[cohort] = nowMs;
    deliveries.deliver(cohort);
  }
}
