package dev.millrace.partition;

import dev.millrace.log.compaction.CompactionBudget;
import dev.millrace.partition.replica.Replica;
import dev.millrace.partition.replica.ReplicaContext;
import java.util.LinkedHashSet;
import java.util.Set;

/** Schedules the compaction passes of one verticle's partitions, one at a time and round robin. */
final class CompactionScheduler {
  /** The offset maps of all verticles together get one part in this many of the heap. */
  private static final int HEAP_SHARE = 16;

  private static final int MAX_KEY_BYTES = 128 << 20;
  private static final int STEP_BYTES = 4 << 20;

  private final ReplicaContext context;
  private final CompactionThrottler throttler;
  private final CompactionBudget budget;
  private final Set<Replica> due = new LinkedHashSet<>();
  private boolean running;
  private long appendedBytes;

  CompactionScheduler(ReplicaContext context, int verticles) {
    this.context = context;
    long keyBytes = Runtime.getRuntime().maxMemory() / HEAP_SHARE / verticles;
    throttler = new CompactionThrottler(context.loop(), context.meters()::storedBytes);
    budget =
        new CompactionBudget(
            context.loop().backgroundWorkers(),
            (int) Math.min(keyBytes, MAX_KEY_BYTES),
            STEP_BYTES,
            throttler);
  }

  /** Call once a second for each partition, and then call {@link #endReview}. */
  void review(Replica partition) {
    long bytes = partition.takeAppendedBytes();
    if (bytes > 0 && partition.isFollowing()) {
      context.meters().recordReplicated(bytes);
    }
    if (partition.topic().settings().compacts()) {
      appendedBytes += bytes;
      scheduleIfNeeded(partition);
    }
  }

  void endReview() {
    throttler.recordAppended(appendedBytes);
    throttler.recordReplicated(context.meters().replicatedBytes());
    appendedBytes = 0;
  }

  private void scheduleIfNeeded(Replica partition) {
    if (partition.topic().settings().compacts()
        && partition.log().needsCompaction(partition.compactionLimits())) {
      due.add(partition);
      runNext();
    }
  }

  private void runNext() {
    if (running || due.isEmpty()) {
      return;
    }
    Replica partition = due.iterator().next();
    due.remove(partition);
    running = true;
    long before = partition.log().compactedOffset();
    partition
        .log()
        .compact(partition.compactionLimits(), budget)
        .onFailure(cause -> context.warn("Compaction failed in " + partition, cause))
        .onComplete(unused -> context.loop().execute(() -> onPassEnded(partition, before)));
  }

  private void onPassEnded(Replica partition, long compactedBefore) {
    running = false;
    if (partition.log().compactedOffset() > compactedBefore) {
      context.fetchers().refetch(partition);
      scheduleIfNeeded(partition); // There may have been more keys than one pass has room for.
    }
    runNext();
  }
}
