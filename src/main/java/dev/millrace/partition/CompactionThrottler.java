package dev.millrace.partition;

import dev.millrace.bus.Loop;
import dev.millrace.log.compaction.CompactionBudget;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.function.LongSupplier;

/**
 * Pauses compaction between its steps while clients are writing, to protect their latency. It
 * pauses only as long as compaction stays well ahead of the writes to compacted topics.
 */
final class CompactionThrottler implements CompactionBudget.Throttler {
  private static final int PAUSE_PER_WORK = 4;
  private static final long MAX_PAUSE_MS = 200;

  /** A pass reads each new byte twice and the old ones once, and may have to be repeated. */
  private static final int READ_PER_APPENDED = 8;

  private final Loop loop;
  private final LongSupplier storedBytes;
  private long appendedPerSecond;
  private long stepStartMs;
  private long storedBeforeStep;
  private long replicatedBytes;
  private boolean isReplicating;

  /** {@code storedBytes} counts every byte that the node has appended as a leader. */
  CompactionThrottler(Loop loop, LongSupplier storedBytes) {
    this.loop = loop;
    this.storedBytes = storedBytes;
  }

  /** Records the bytes appended to this verticle's compacted partitions in the last second. */
  void recordAppended(long bytes) {
    appendedPerSecond = bytes;
  }

  /**
   * Call once a second, with the total bytes that the node has replicated as a follower. Producers
   * wait for replication too.
   */
  void recordReplicated(long totalBytes) {
    isReplicating = totalBytes != replicatedBytes;
    replicatedBytes = totalBytes;
  }

  @Override
  public void beforeStep() {
    stepStartMs = loop.monotonicMs();
    storedBeforeStep = storedBytes.getAsLong();
  }

  @Override
  public Future<Void> afterStep(long readBytes) {
    long workMs = loop.monotonicMs() - stepStartMs;
    long affordableMs =
        1000 * readBytes / READ_PER_APPENDED / Math.max(1, appendedPerSecond) - workMs;
    long pauseMs = Math.min(affordableMs, Math.min(PAUSE_PER_WORK * workMs, MAX_PAUSE_MS));
    boolean isWrittenTo = isReplicating || storedBytes.getAsLong() != storedBeforeStep;
    if (pauseMs <= 0 || !isWrittenTo) {
      return Future.succeededFuture();
    }
    Promise<Void> paused = Promise.promise();
    loop.after(pauseMs, paused::complete);
    return paused.future();
  }
}
