package dev.millrace.partition;

import dev.millrace.log.compaction.CompactionBudget;
import dev.millrace.partition.replica.ReplicaContext;
import java.util.LinkedHashSet;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Schedules the compaction passes of one verticle's partitions, one at a time and round robin. */
final class CompactionScheduler {
  private static final Logger LOG = LoggerFactory.getLogger(CompactionScheduler.class);

  /** The offset maps of all verticles together get one part in this many of the heap. */
  private static final int HEAP_SHARE = 16;

  private static final int MAX_OFFSET_MAP_BYTES = 128 << 20;
  private static final int STEP_BYTES = 4 << 20;

  private final ReplicaContext context;
  private final CompactionThrottler throttler;
  private final CompactionBudget budget;
  private final Set<Partition> due = new LinkedHashSet<>();
  private boolean running;
  private long appendedBytes;

  CompactionScheduler(ReplicaContext context, int verticles) {
    this.context = context;
    long offsetMapBytes = Runtime.getRuntime().maxMemory() / HEAP_SHARE / verticles;
    throttler = new CompactionThrottler(context.loop(), context.meters()::storedBytes);
    budget =
        new CompactionBudget(
            context.loop().backgroundWorkers(),
            (int) Math.min(offsetMapBytes, MAX_OFFSET_MAP_BYTES),
            STEP_BYTES,
            throttler);
  }

  /** Call once a second for each partition, and then call {@link #endRound}. */
  void check(Partition partition) {
    long bytes = partition.takeAppendedBytes();
    if (bytes > 0 && partition.replica().isFollowing()) {
      context.meters().recordReplicated(bytes);
    }
    if (partition.replica().topic().settings().compacts()) {
      appendedBytes += bytes;
      scheduleIfNeeded(partition);
    }
  }

  void endRound() {
    throttler.recordAppended(appendedBytes);
    throttler.recordReplicated(context.meters().replicatedBytes());
    appendedBytes = 0;
  }

  private void scheduleIfNeeded(Partition partition) {
    // Damage may hide a marker, so compaction waits for as long as a repair may bring that back.
    if (partition.replica().topic().settings().compacts()
        && (partition.replica().log().damage().isEmpty() || partition.replica().repairer().isLost())
        && partition.replica().log().needsCompaction(partition.compactionLimits())) {
      due.add(partition);
      runNext();
    }
  }

  private void runNext() {
    if (running || due.isEmpty()) {
      return;
    }
    Partition partition = due.iterator().next();
    due.remove(partition);
    running = true;
    long before = partition.replica().log().compactedOffset();
    partition
        .replica()
        .log()
        .compact(partition.compactionLimits(), budget)
        .onFailure(
            cause -> LOG.warn("Compaction failed in {}: {}", partition.replica(), cause.toString()))
        .onComplete(unused -> context.loop().execute(() -> onPassEnded(partition, before)));
  }

  private void onPassEnded(Partition partition, long compactedBefore) {
    running = false;
    if (partition.replica().log().compactedOffset() > compactedBefore) {
      partition.onCompacted();
      scheduleIfNeeded(partition); // There may have been more keys than one pass has room for.
    }
    runNext();
  }
}
