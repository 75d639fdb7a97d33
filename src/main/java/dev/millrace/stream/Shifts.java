package dev.millrace.stream;

import dev.millrace.bus.Loop;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Queue;
import java.util.stream.IntStream;

/**
 * Decides which part of a feed's readers is written to next. A busy topic's large audience is
 * served a shift a round, each with all that has come since its last turn. That takes no more
 * writes than serving everyone in every fifth round, but no record then waits behind a thousand
 * sockets, and neither does the loop's other work.
 */
final class Shifts {
  static final int COUNT = 5;

  interface Work {
    boolean isOwed(int shift);

    void serve(int shift);
  }

  private final Loop loop;
  private final Work work;
  private final Queue<Integer> longestWaitingFirst =
      new ArrayDeque<>(IntStream.range(0, COUNT).boxed().toList());
  private final long[] servedMs = new long[COUNT];
  private long patienceMs;
  private boolean isTimerSet;

  Shifts(Loop loop, Work work) {
    this.loop = loop;
    this.work = work;
    Arrays.fill(servedMs, Long.MIN_VALUE);
  }

  /**
   * Serves the next shift, and those that have waited for {@code patienceMs}: all of them after a
   * quiet spell, or if it is 0. The others wait no longer than that either.
   */
  void onRound(long patienceMs) {
    this.patienceMs = patienceMs;
    serveNext(loop.steadyMs());
    serveOverdue();
  }

  private void serveOverdue() {
    long nowMs = loop.steadyMs();
    for (int left = COUNT; left > 0 && nextDueMs() <= nowMs; left--) {
      serveNext(nowMs);
    }
    if (!isTimerSet && IntStream.range(0, COUNT).anyMatch(work::isOwed)) {
      isTimerSet = true;
      loop.after(
          nextDueMs() - nowMs,
          () -> {
            isTimerSet = false;
            serveOverdue();
          });
    }
  }

  private long nextDueMs() {
    return servedMs[longestWaitingFirst.element()] + patienceMs;
  }

  private void serveNext(long nowMs) {
    int shift = longestWaitingFirst.remove();
    longestWaitingFirst.add(shift);
    servedMs[shift] = nowMs;
    work.serve(shift);
  }
}
