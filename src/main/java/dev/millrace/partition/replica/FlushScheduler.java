package dev.millrace.partition.replica;

import dev.millrace.bus.Loop;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.Queue;
import java.util.Set;

/** Flushes logs in the background, within a second of a write if the disk keeps up. */
public final class FlushScheduler {
  /** Leaves the rest of the second for the flush itself. */
  private static final long DELAY_MS = 800;

  /**
   * Leaves workers free for the flushes that a client waits on, even with thousands of dirty
   * partitions.
   */
  private static final int MAX_CONCURRENT = 4;

  private final Loop loop;
  private final Set<Replica> scheduled = new HashSet<>();
  private final Queue<Replica> due = new ArrayDeque<>();
  private int running;

  FlushScheduler(Loop loop) {
    this.loop = loop;
  }

  public void flushSoon(Replica replica) {
    if (scheduled.add(replica)) {
      loop.after(
          Math.min(DELAY_MS, replica.topic().settings().flushMs()),
          () -> {
            due.add(replica);
            flushDue();
          });
    }
  }

  private void flushDue() {
    while (running < MAX_CONCURRENT && !due.isEmpty()) {
      Replica replica = due.remove();
      scheduled.remove(replica);
      if (replica.log().needsFlush()) {
        running++;
        replica.flush().onComplete(unused -> loop.endOfTurn(this::onFlushed));
      }
    }
  }

  private void onFlushed() {
    running--;
    flushDue();
  }
}
