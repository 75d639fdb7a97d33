package dev.millrace.stream.live;

import dev.millrace.bus.Loop;
import java.util.ArrayDeque;
import java.util.Queue;

/**
 * Goes round one loop's readers that have records waiting. A write to a socket costs the same
 * however little it holds, so each reader gets all that has come by the time of its turn: nothing
 * is gathered while the loop keeps up, and more the longer the queue is.
 */
final class SendQueue {
  /** Between two slices the loop does its other work, and newer records join those that wait. */
  private static final int READERS_PER_SLICE = 32;

  private static final long PAUSE_MS = 2;

  /** With this much appended since the first reader began to wait, the feeds stop routing. */
  private static final long MAX_BACKLOG_BYTES = 4 << 20;

  private record Waiting(LiveReader reader, long appendedBefore) {}

  private final Loop loop;
  private final Queue<Waiting> queue = new ArrayDeque<>();
  private long appendedBytes;

  private boolean isScheduled;

  SendQueue(Loop loop) {
    this.loop = loop;
  }

  void add(Follower follower) {
    if (follower.reader().addPending(follower)) {
      queue.add(new Waiting(follower.reader(), appendedBytes));
    }
  }

  void onAppended(long bytes) {
    appendedBytes += bytes;
  }

  boolean isBacklogged() {
    Waiting first = queue.peek();
    return first != null && appendedBytes - first.appendedBefore() > MAX_BACKLOG_BYTES;
  }

  /** Call after appending. */
  void run() {
    if (!isScheduled) {
      sendSlice();
    }
  }

  private void sendSlice() {
    long startMs = loop.monotonicMs();
    isScheduled = true;
    try {
      for (int left = READERS_PER_SLICE; left > 0 && !queue.isEmpty(); left--) {
        queue.remove().reader().send();
      }
    } finally {
      isScheduled = !queue.isEmpty();
      if (isScheduled) {
        // The sockets are flushed at the end of this turn, which is most of the cost.
        loop.endOfTurn(() -> pauseOrSend(startMs));
      }
    }
  }

  /**
   * A queue that never empties would take the whole loop, and the cores that producers need. So it
   * rests for twice as long as it has worked. Whole milliseconds measure that well enough on
   * average.
   */
  private void pauseOrSend(long sliceStartMs) {
    if (loop.monotonicMs() > sliceStartMs && !isBacklogged()) {
      loop.after(PAUSE_MS, this::sendSlice);
    } else {
      sendSlice();
    }
  }
}
