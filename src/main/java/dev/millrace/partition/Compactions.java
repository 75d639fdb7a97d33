package dev.millrace.partition;

import dev.millrace.log.CompactionBudget;
import java.util.LinkedHashSet;
import java.util.Set;

/** Gives one verticle's partitions their passes of compaction, one at a time and in turn. */
final class Compactions {
  /** Keys get this share of the heap, among all verticles. */
  private static final int HEAP_SHARE = 16;

  private static final int MAX_KEY_BYTES = 128 << 20;
  private static final int STEP_BYTES = 4 << 20;

  private final Surroundings around;
  private final CompactionPace pace;
  private final CompactionBudget budget;
  private final Set<Partition> due = new LinkedHashSet<>();
  private boolean running;
  private long appendedBytes;

  Compactions(Surroundings around, int verticles) {
    this.around = around;
    long keyBytes = Runtime.getRuntime().maxMemory() / HEAP_SHARE / verticles;
    pace = new CompactionPace(around.loop(), around.meters()::storedBytes);
    budget =
        new CompactionBudget(
            around.loop().backgroundWorkers(),
            (int) Math.min(keyBytes, MAX_KEY_BYTES),
            STEP_BYTES,
            pace);
  }

  /** Once a second for each partition, and then {@link #endReview}. */
  void review(Partition partition) {
    long bytes = partition.takeIntake();
    if (bytes > 0 && partition.isFollowing()) {
      around.meters().copied(bytes);
    }
    if (partition.topic().settings().compacts()) {
      appendedBytes += bytes;
      consider(partition);
    }
  }

  void endReview() {
    pace.noteAppended(appendedBytes);
    pace.noteCopied(around.meters().copiedBytes());
    appendedBytes = 0;
  }

  private void consider(Partition partition) {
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
    Partition partition = due.iterator().next();
    due.remove(partition);
    running = true;
    long before = partition.log().compactedOffset();
    partition
        .log()
        .compact(partition.compactionLimits(), budget)
        .onFailure(cause -> around.warn("Compaction failed in " + partition, cause))
        .onComplete(unused -> around.loop().execute(() -> ended(partition, before)));
  }

  private void ended(Partition partition, long compactedBefore) {
    running = false;
    if (partition.log().compactedOffset() > compactedBefore) {
      around.fetchers().announceAnew(partition);
      consider(partition); // There may have been more keys than one pass has room for.
    }
    runNext();
  }
}
