package dev.millrace.log;

import dev.millrace.log.compaction.CompactionBudget;
import dev.millrace.log.compaction.CompactionLimits;
import dev.millrace.log.compaction.CompactionSettings;
import dev.millrace.log.compaction.LogCompactor;
import dev.millrace.log.compaction.SegmentSwapper;
import dev.millrace.log.flush.LogFlusher;
import dev.millrace.log.format.EpochEnd;
import dev.millrace.log.read.LogReader;
import dev.millrace.log.read.ReadRequest;
import dev.millrace.log.read.Slice;
import dev.millrace.log.read.StableRead;
import dev.millrace.log.read.StableReader;
import dev.millrace.log.read.TimestampAndOffset;
import dev.millrace.log.read.TimestampSearch;
import dev.millrace.log.recovery.LogRecovery;
import dev.millrace.log.segment.OpenFiles;
import dev.millrace.log.state.LocalLog;
import dev.millrace.log.util.DiskTask;
import dev.millrace.log.util.SerialExecutor;
import dev.millrace.model.Workers;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One partition's batches, in order. It belongs to one event loop: every call comes from there, and
 * every future completes there. What can wait for the disk runs on workers.
 */
public final class Log {
  private final LocalLog log;
  private final OpenFiles files;
  private final Workers workers;

  /** Whatever syncs or reshapes the files takes its turn here. */
  private final SerialExecutor executor = new SerialExecutor();

  private final LogAppender appender;
  private final LogReader reader;
  private final LogFlusher flusher;
  private final LogTrimmer trimmer;
  private final LogTruncator truncator;
  private final LogCompactor compactor;
  private LogSettings settings;
  private int pendingTruncations;

  Log(
      LogRecovery.Result recovered,
      LogSettings settings,
      OpenFiles files,
      Workers workers,
      ByteBuffer staging,
      ByteBuf scratch) {
    this.log = recovered.contents();
    this.settings = settings;
    this.files = files;
    this.workers = workers;
    appender = new LogAppender(log, files, staging);
    reader = new LogReader(log, files, workers, executor, scratch);
    flusher = new LogFlusher(log, executor, workers, recovered.start());
    trimmer = new LogTrimmer(log, files, workers, executor, flusher);
    truncator = new LogTruncator(log, files, workers, flusher, reader);
    compactor = new LogCompactor(log, executor, new SegmentSwapper(log, files, workers, flusher));
  }

  public long startOffset() {
    return log.startOffset;
  }

  /** The offset that the next record gets. */
  public long endOffset() {
    return log.endOffset();
  }

  /** Every record below this offset survives a power cut. */
  public long flushedOffset() {
    return Math.max(log.startOffset, log.flushed.offset());
  }

  public long sizeBytes() {
    return log.sizeBytes;
  }

  /** Bytes appended since the log was opened. It never falls. */
  public long appendedBytes() {
    return log.appendedBytes;
  }

  /** How often it has been truncated or had segments replaced since it was opened. */
  public int rewrites() {
    return log.rewrites;
  }

  /** Why the log takes no more writes, if it is offline. Reads go on. */
  public @Nullable Throwable failure() {
    return log.failure;
  }

  /** Where the first segment begins whose file was found missing or cut short on opening. */
  public OptionalLong firstMissingOffset() {
    return log.firstMissingOffset;
  }

  public void configure(LogSettings newSettings) {
    if (!newSettings.equals(settings)) {
      compactor.stop(); // It goes by the old ones, which may allow more.
    }
    settings = newSettings;
  }

  /**
   * Hands the batches to the operating system in one write, or stores none of them. Each buffer is
   * one valid batch that has its offsets, at or past the end. The buffers are left as they were.
   */
  public void append(List<ByteBuf> batches, long nowMs) throws IOException {
    if (log.failure != null || log.closed) {
      throw new IOException(
          log.folder.path() + (log.closed ? " is closed" : " is offline"), log.failure);
    }
    if (pendingTruncations > 0) {
      throw new IllegalStateException("An append must wait until the truncation is done");
    }
    log.nowMs = nowMs;
    if (!batches.isEmpty()) {
      appender.append(batches, settings);
    }
  }

  public boolean needsFlush() {
    return flusher.needsFlush() && log.failure == null;
  }

  /** Makes all that was appended durable. Callers who arrive during a sync share the next one. */
  public Future<Void> flush() {
    return flusher.flush();
  }

  /**
   * Whole batches of one segment, from the one that holds {@code offset} or follows it, and below
   * {@code upToOffset}. The future is already complete for recent ones. It fails with {@code
   * OFFSET_OUT_OF_RANGE}, or with {@code CORRUPT_MESSAGE} if the first batch is damaged.
   *
   * @param atLeastOne whether to give the first batch even if it is over {@code maxBytes}
   */
  public Future<Slice> read(long offset, long upToOffset, int maxBytes, boolean atLeastOne) {
    return reader.read(new ReadRequest(offset, upToOffset, maxBytes, atLeastOne));
  }

  /**
   * Like {@link #read}. Every transaction with a batch below {@code upToOffset} must have ended.
   */
  public Future<StableRead> readStable(
      long offset, long upToOffset, int maxBytes, boolean atLeastOne) {
    return new StableReader(log, reader, workers)
        .read(new ReadRequest(offset, upToOffset, maxBytes, atLeastOne));
  }

  /** The record with the lowest offset among those that are this recent. */
  public Future<Optional<TimestampAndOffset>> firstAtOrAfter(long timestampMs, long upToOffset) {
    return reader.search(upToOffset, search -> search.firstAtOrAfter(timestampMs));
  }

  /** The first of the records with the largest timestamp. */
  public Future<Optional<TimestampAndOffset>> maxTimestamp(long upToOffset) {
    return reader.search(upToOffset, TimestampSearch::maxTimestamp);
  }

  /**
   * The largest stored epoch that is not above this one, and where it ends. If all are above, this
   * epoch and where they begin.
   */
  public Optional<EpochEnd> endOfEpoch(int epoch) {
    return log.epochs.endOf(epoch, log.startOffset, log.endOffset());
  }

  /** The epoch of the last batch that starts at or before this offset. */
  public OptionalInt epochAt(long offset) {
    return log.epochs.at(offset);
  }

  public OptionalInt lastEpoch() {
    return log.epochs.at(Long.MAX_VALUE);
  }

  /** Durably moves the start up to this offset, which must not be past the end. */
  public Future<Void> deleteBefore(long offset) {
    if (log.closed) {
      return Future.failedFuture(log.closedRefusal());
    }
    return offset > endOffset()
        ? Future.failedFuture(reader.outOfRange(offset))
        : trimmer.deleteBefore(offset);
  }

  /**
   * Deletes the segments that are too old or too many, and end by {@code upToOffset}. It is also
   * the log's clock, so call it about once a second whatever the settings. It takes constant time
   * when nothing is due.
   */
  public Future<Void> applyRetention(long nowMs, long upToOffset) {
    if (log.closed || log.failure != null) {
      return Future.succeededFuture();
    }
    log.nowMs = nowMs;
    log.forgetSpentAborts();
    appender.expireRecent();
    flusher.snapshotIfDue();
    return trimmer.applyRetention(settings, upToOffset);
  }

  /** No key has two records below this offset, and a crash does not change that. */
  public long compactedOffset() {
    return log.compacted.offset();
  }

  /**
   * Whether {@link #compact} has work, by the clock of {@link #applyRetention}. Ask about once a
   * second: it also seals the active segment when its records have waited as long as they may.
   */
  public boolean needsCompaction(CompactionLimits limits) {
    CompactionSettings compaction = settings.compaction();
    return compaction != null
        && !log.closed
        && log.failure == null
        && pendingTruncations == 0
        && compactor.isDue(compaction, limits);
  }

  /**
   * Makes one pass of compaction, if one is due. Everything else may go on meanwhile. Damage fails
   * it with {@code CORRUPT_MESSAGE}, and after any failure none is due for a while.
   */
  public Future<Void> compact(CompactionLimits limits, CompactionBudget budget) {
    CompactionSettings compaction = settings.compaction();
    if (compaction == null || !needsCompaction(limits)) {
      return Future.succeededFuture();
    }
    return compactor
        .run(settings, compaction, limits, budget)
        .recover(failure -> Future.failedFuture(reader.translateFailure(failure)));
  }

  /**
   * Durably drops every batch that has an offset at or past this one, and rebuilds the state. Below
   * the start, it is {@link #restartAt}. Nothing may be appended until it completes.
   */
  public Future<Void> truncateTo(long offset) {
    return submitTruncation(offset, () -> truncator.truncateTo(offset));
  }

  /** Durably drops everything, resets the state, and goes on at this offset. */
  public Future<Void> restartAt(long offset) {
    return submitTruncation(offset, () -> truncator.restartAt(offset));
  }

  /** Flushes, and leaves a snapshot, so that the next open reads no segment. */
  public Future<Void> close() {
    if (log.closed) {
      return executor.idle();
    }
    log.closed = true;
    return afterDeletions(
        () ->
            flusher
                .flushNow(LogFlusher.SnapshotPolicy.IF_CHANGED)
                .compose(flushed -> DiskTask.run(workers, log.folder.checkpoints()::sync))
                .andThen(done -> log.segments.forEach(files::drop)));
  }

  /** Closes the log and removes its folder. Slices stay readable until they are released. */
  public Future<Void> delete() {
    log.closed = true;
    return afterDeletions(
        () -> {
          log.segments.forEach(files::retire);
          log.failure = log.closedRefusal(); // A flush that comes later has no files to sync.
          return DiskTask.run(workers, () -> log.folder.disk().deleteTree(log.folder.path()));
        });
  }

  private Future<Void> submitTruncation(long offset, Supplier<Future<Void>> task) {
    if (offset < 0) {
      return Future.failedFuture(reader.outOfRange(offset));
    }
    if (log.closed) {
      return Future.failedFuture(log.closedRefusal());
    }
    pendingTruncations++;
    return afterDeletions(task).andThen(done -> pendingTruncations--);
  }

  private Future<Void> afterDeletions(Supplier<Future<Void>> task) {
    Future<Void> stopped = compactor.stop();
    return executor.submit(
        () -> stopped.compose(done -> trimmer.idle()).compose(idle -> task.get()));
  }
}
