package dev.millrace.partition;

import dev.millrace.bus.Loop;
import dev.millrace.log.CompactionBudget;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.function.LongSupplier;

/**
 * Makes compaction rest between its steps while clients are writing, whose delays would else show
 * it. It rests only as far as it stays well ahead of what compacted topics take in.
 */
final class CompactionPace implements CompactionBudget.Pace {
  private static final int REST_PER_WORK = 4;
  private static final long LONGEST_REST_MS = 200;

  /** A pass reads each new byte twice and the old ones once, and may have to be repeated. */
  private static final int READ_PER_APPENDED = 8;

  private final Loop loop;
  private final LongSupplier storedBytes;
  private long appendedPerSecond;
  private long stepBeganMs;
  private long storedBeforeStep;
  private long copiedBytes;
  private boolean isCopying;

  /** {@code storedBytes} counts all that the node has stored as a leader. */
  CompactionPace(Loop loop, LongSupplier storedBytes) {
    this.loop = loop;
    this.storedBytes = storedBytes;
  }

  /** What this verticle's compacted partitions have taken in the last second. */
  void noteAppended(long bytes) {
    appendedPerSecond = bytes;
  }

  /** Once a second, with all that the node has copied from leaders, whose clients wait for it. */
  void noteCopied(long totalBytes) {
    isCopying = totalBytes != copiedBytes;
    copiedBytes = totalBytes;
  }

  @Override
  public void beforeStep() {
    stepBeganMs = loop.steadyMs();
    storedBeforeStep = storedBytes.getAsLong();
  }

  @Override
  public Future<Void> afterStep(long readBytes) {
    long workMs = loop.steadyMs() - stepBeganMs;
    long affordedMs =
        1000 * readBytes / READ_PER_APPENDED / Math.max(1, appendedPerSecond) - workMs;
    long restMs = Math.min(affordedMs, Math.min(REST_PER_WORK * workMs, LONGEST_REST_MS));
    boolean isWrittenTo = isCopying || storedBytes.getAsLong() != storedBeforeStep;
    if (restMs <= 0 || !isWrittenTo) {
      return Future.succeededFuture();
    }
    Promise<Void> rested = Promise.promise();
    loop.after(restMs, rested::complete);
    return rested.future();
  }
}
