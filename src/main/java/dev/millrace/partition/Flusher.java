package dev.millrace.partition;

import dev.millrace.bus.Loop;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.Queue;
import java.util.Set;

/** Flushes partitions in the background, within a second of a write if the disk keeps up. */
final class Flusher {
  /** Leaves the rest of the second for the flush itself. */
  private static final long DELAY_MS = 800;

  /** So that thousands of dirty partitions leave workers free for those whom a client waits on. */
  private static final int MAX_AT_ONCE = 4;

  private final Loop loop;
  private final Set<Partition> scheduled = new HashSet<>();
  private final Queue<Partition> due = new ArrayDeque<>();
  private int running;

  Flusher(Loop loop) {
    this.loop = loop;
  }

  void flushSoon(Partition partition) {
    if (scheduled.add(partition)) {
      loop.after(
          Math.min(DELAY_MS, partition.topic().settings().flushMs()),
          () -> {
            due.add(partition);
            flushDue();
          });
    }
  }

  private void flushDue() {
    while (running < MAX_AT_ONCE && !due.isEmpty()) {
      Partition partition = due.remove();
      scheduled.remove(partition);
      if (partition.log().needsFlush()) {
        running++;
        partition.flush().onComplete(unused -> loop.endOfTurn(this::onFlushed));
      }
    }
  }

  private void onFlushed() {
    running--;
    flushDue();
  }
}
