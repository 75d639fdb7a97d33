package dev.millrace.log;

import dev.millrace.log.compaction.CompactionBudget;
import dev.millrace.log.compaction.CompactionLimits;
import dev.millrace.log.compaction.CompactionSettings;
import dev.millrace.log.compaction.LogCompactor;
import dev.millrace.log.compaction.SegmentSwapper;
import dev.millrace.log.flush.LogFlusher;
import dev.millrace.log.flush.LogSyncer;
import dev.millrace.log.flush.SnapshotPolicy;
import dev.millrace.log.flush.WalFence;
import dev.millrace.log.format.EpochEnd;
import dev.millrace.log.format.RemovedRecords;
import dev.millrace.log.read.LogReader;
import dev.millrace.log.read.ReadRequest;
import dev.millrace.log.read.Slice;
import dev.millrace.log.read.StableRead;
import dev.millrace.log.read.StableReader;
import dev.millrace.log.read.TimestampAndOffset;
import dev.millrace.log.recovery.LogRecovery;
import dev.millrace.log.repair.DamageSkipper;
import dev.millrace.log.repair.DamagedBytes;
import dev.millrace.log.repair.LogRepairer;
import dev.millrace.log.repair.LogScrub;
import dev.millrace.log.repair.RepairData;
import dev.millrace.log.repair.RepairRead;
import dev.millrace.log.repair.RepairReader;
import dev.millrace.log.repair.RepairSource;
import dev.millrace.log.segment.DamagedRange;
import dev.millrace.log.segment.OpenFiles;
import dev.millrace.log.state.KnownDamage;
import dev.millrace.log.state.LogState;
import dev.millrace.log.state.LogStatus;
import dev.millrace.log.util.DiskTask;
import dev.millrace.log.util.SerialExecutor;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Workers;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CancellationException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One partition's batches, in order. A log belongs to one event loop: every call comes from there,
 * and every future completes there. Work that can block on the disk runs on workers.
 *
 * <p>The state is in {@link LogState}. This class only routes each call to the part that does the
 * job.
 */
public final class Log {
  private final LogState log;
  private final OpenFiles files;
  private final Workers workers;

  /** Serializes everything that fsyncs, deletes or replaces files. */
  private final SerialExecutor executor = new SerialExecutor();

  private final LogAppender appender;
  private final LogReader reader;
  private final LogFlusher flusher;
  private final LogSyncer syncer;
  private final LogRetention retention;
  private final LogTruncator truncator;
  private final LogCompactor compactor;
  private final LogRepairer repairer;
  private LogSettings settings;
  private int pendingTruncations;

  Log(
      PartitionId partition,
      LogRecovery.Result recovered,
      LogSettings settings,
      LogResources shared) {
    this.log = recovered.log();
    this.settings = settings;
    files = shared.files();
    workers = shared.workers();
    appender = new LogAppender(log, files, shared.staging());
    reader = new LogReader(log, files, workers, executor, shared.scratch());
    flusher = new LogFlusher(log, executor, workers, shared.syncNanos(), recovered.snapshots());
    var fence = new WalFence(log, partition, executor, workers, flusher);
    syncer = new LogSyncer(log, executor, flusher, fence, shared.wal());
    retention = new LogRetention(log, files, workers, executor, flusher);
    truncator = new LogTruncator(log, files, workers, flusher, fence, reader);
    var swapper = new SegmentSwapper(log, files, workers, flusher, fence);
    compactor = new LogCompactor(log, executor, swapper);
    repairer = new LogRepairer(log, executor, swapper, compactor);
  }

  public long startOffset() {
    return log.startOffset();
  }

  /** The offset that the next record gets. */
  public long endOffset() {
    return log.endOffset();
  }

  /** Every record below this offset survives a power cut. */
  public long syncedOffset() {
    return log.durableOffset();
  }

  /**
   * Every record below this offset is as durable as the settings demand: it is synced, or need not
   * be yet. Only truncation moves it back.
   */
  public long durableEndOffset() {
    return syncer.durableEndOffset();
  }

  /**
   * The listener runs when a sync has ended, which advances the {@link #durableEndOffset} or else
   * is a {@link #failure}.
   */
  public void setSyncListener(Runnable listener) {
    syncer.setListener(listener);
  }

  public long sizeBytes() {
    return log.sizeBytes();
  }

  /** Bytes appended since the log was opened. Never decreases. */
  public long appendedBytes() {
    return log.appendedBytes();
  }

  /** How often the log has been truncated or had segments replaced since it was opened. */
  public int rewrites() {
    return log.rewrites();
  }

  /**
   * Why the log is offline, or null if it is not. A failed fsync or a broken invariant takes a log
   * offline. It then rejects writes and still serves reads.
   */
  public @Nullable Throwable failure() {
    return log.status().failure();
  }

  /**
   * Rejects every write and flush from now until the log is opened again, as after a failed fsync.
   * The first cause is logged, and becomes the {@link #failure}.
   */
  public void takeOffline(Throwable cause) {
    log.status().takeOffline(cause);
  }

  /** What recovery, reads, compaction and {@link #scrub} have found. Callers only read it. */
  public KnownDamage damage() {
    return log.damage();
  }

  /** Begins a check of every batch. */
  public LogScrub scrub() {
    return new LogScrub(log);
  }

  /** See {@link LogRepairer#run}. All other operations may continue meanwhile. */
  public Future<Void> repair(RepairSource source, Workers background) {
    return pendingTruncations > 0
        ? Future.failedFuture(new CancellationException())
        : repairer.run(source, background);
  }

  /** Fails if no damage is known at this offset, as when it has just been repaired. */
  public Future<DamagedBytes> readDamaged(long offset) {
    DamagedRange range = log.damage().at(offset);
    return range == null
        ? Future.failedFuture(new IOException("No damage is known at offset " + offset))
        : workers.run(() -> DamagedBytes.read(log.folder().disk(), range));
  }

  /** See {@link RepairReader#read}. */
  public Future<RepairData> readForRepair(RepairRead request, long undecidedOffset) {
    return new RepairReader(log, reader, workers).read(request, undecidedOffset);
  }

  /**
   * Durably moves the log end offset to this one, and leaves the offsets in between as damage of
   * this epoch, if one is given. Nothing may be appended until the future completes.
   */
  public Future<Void> skipTo(long offset, @Nullable Integer epoch, boolean isEpochHidden) {
    return submitTruncation(
        offset,
        () -> new DamageSkipper(log, workers, flusher).skipTo(offset, epoch, isEpochHidden));
  }

  /**
   * Call when {@link KnownDamage#needsStateRebuild}. Nothing may be appended, and the state machine
   * is incomplete, until the future completes.
   */
  public Future<Void> rebuildState() {
    return submitTruncation(endOffset(), truncator::rebuildState);
  }

  public void configure(LogSettings newSettings) {
    if (!newSettings.equals(settings)) {
      compactor.stop(); // A running pass uses the old settings, which may allow more.
    }
    settings = newSettings;
    syncer.onConfigured(settings.flushMessages());
  }

  /**
   * Hands the batches to the operating system in one write, or stores none of them. Each buffer is
   * one valid batch that has its offsets, at or past the log end offset. The buffers are not
   * changed. A sync follows by itself, if the settings call for one. An append whose leader epoch
   * goes back takes the log offline.
   */
  public void append(List<ByteBuf> batches, long nowMs) throws IOException {
    log.status().requireWritable();
    if (pendingTruncations > 0) {
      throw new IllegalStateException("An append must wait until the truncation is done");
    }
    log.updateClock(nowMs);
    if (!batches.isEmpty()) {
      syncer.onAppended(appender.append(batches, settings), batches, settings.flushMessages());
    }
  }

  /**
   * Call once, after opening. What recovery found past the recovery point becomes durable, or else
   * the log goes offline. It never fails.
   */
  public Future<Void> syncRecovered() {
    return syncer.syncRecovered();
  }

  public boolean needsFlush() {
    return log.needsFlush() && !log.status().isOffline();
  }

  /**
   * Fsyncs the segments and moves the recovery point. Callers that arrive meanwhile share the next
   * flush.
   */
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

  /** The first record whose timestamp is at least this one. */
  public Future<Optional<TimestampAndOffset>> firstAtOrAfter(long timestampMs, long upToOffset) {
    return reader.firstAtOrAfter(timestampMs, upToOffset);
  }

  /** The first of the records with the largest timestamp. */
  public Future<Optional<TimestampAndOffset>> maxTimestamp(long upToOffset) {
    return reader.maxTimestamp(upToOffset);
  }

  /**
   * The largest stored epoch that is not above this one, and its end offset. If all stored epochs
   * are larger, this epoch and the offset where they begin.
   */
  public Optional<EpochEnd> endOfEpoch(int epoch) {
    return log.epochs().endOf(epoch, log.startOffset(), log.endOffset());
  }

  /** The epoch of the last batch that starts at or before this offset. */
  public OptionalInt epochAt(long offset) {
    return log.epochs().at(offset);
  }

  /** Where the first epoch after this offset starts, or {@code Long.MAX_VALUE}. */
  public long nextEpochStartAfter(long offset) {
    return log.epochs().nextStartAfter(offset);
  }

  public OptionalInt lastEpoch() {
    return log.epochs().at(Long.MAX_VALUE);
  }

  /**
   * Durably advances the log start offset to this one, which must not be past the log end offset.
   */
  public Future<Void> deleteBefore(long offset) {
    if (log.status().isClosed()) {
      return Future.failedFuture(LogStatus.closedError());
    }
    return offset > endOffset()
        ? Future.failedFuture(reader.outOfRange(offset))
        : retention.deleteBefore(offset);
  }

  /**
   * Deletes the segments that retention has expired and that end by {@code upToOffset}. Also
   * advances the log's clock, so call it about once a second whatever the settings. Takes constant
   * time when nothing is due.
   */
  public Future<Void> applyRetention(long nowMs, long upToOffset) {
    if (!log.status().isWritable()) {
      return Future.succeededFuture();
    }
    log.updateClock(nowMs);
    log.evictObsoleteAborts();
    log.expireRecentBatches();
    flusher.snapshotIfDue();
    return retention.applyRetention(settings, upToOffset);
  }

  /** Where {@link #applyRetention} would have the log start, with these settings at this time. */
  public long firstRetainedOffset(LogSettings other, long nowMs, long upToOffset) {
    return Math.max(startOffset(), retention.firstRetainedOffset(other, nowMs, upToOffset));
  }

  /** No key has two records below this offset, and a crash does not change that. */
  public long compactedOffset() {
    return log.compactionCheckpoint().offset();
  }

  public RemovedRecords removedRecords() {
    return log.compactionCheckpoint().removed();
  }

  /**
   * Whether {@link #compact} has work, by the clock of {@link #applyRetention}. Call it about once
   * a second: it also rolls the active segment once {@code max.compaction.lag.ms} has passed.
   */
  public boolean needsCompaction(CompactionLimits limits) {
    CompactionSettings compaction = settings.compaction();
    return compaction != null
        && log.status().isWritable()
        && pendingTruncations == 0
        && !repairer.isRewriting()
        && !log.damage().needsStateRebuild()
        && compactor.isDue(compaction, limits);
  }

  /**
   * Runs one compaction pass, if one is due. All other operations may continue meanwhile. New
   * damage fails the pass with {@code CORRUPT_MESSAGE}, and later ones leave its segment out. After
   * any failure, the next pass is due only after a backoff.
   */
  public Future<Void> compact(CompactionLimits limits, CompactionBudget budget) {
    CompactionSettings compaction = settings.compaction();
    if (compaction == null || !needsCompaction(limits)) {
      return Future.succeededFuture();
    }
    return compactor
        .run(compaction, settings.mergeLimits(), limits, budget)
        .recover(failure -> Future.failedFuture(reader.translateFailure(failure)));
  }

  /**
   * Durably drops every batch that has an offset at or past this one, and rebuilds the state
   * machine. An offset below the log start offset means {@link #truncateFullyAndStartAt}. Nothing
   * may be appended until the future completes.
   */
  public Future<Void> truncateTo(long offset) {
    return submitTruncation(offset, () -> truncator.truncateTo(offset));
  }

  /** Durably drops every batch, resets the state machine, and continues at this offset. */
  public Future<Void> truncateFullyAndStartAt(long offset) {
    return submitTruncation(offset, () -> truncator.truncateFullyAndStartAt(offset));
  }

  /** Flushes, and leaves a snapshot, so that the next open reads no segment. */
  public Future<Void> close() {
    if (log.status().isClosed()) {
      return executor.idle();
    }
    log.status().close();
    return submitExclusive(
        () ->
            flusher
                .flushNow(SnapshotPolicy.IF_CHANGED)
                .compose(flushed -> DiskTask.run(workers, log.folder().checkpoints()::sync))
                .andThen(done -> log.segments().forEach(files::drop)));
  }

  /** Closes the log and removes its folder. Slices stay readable until they are released. */
  public Future<Void> delete() {
    log.status().close();
    return submitExclusive(
        () -> {
          log.segments().forEach(files::retire);
          log.status().markDeleted();
          return DiskTask.run(workers, log.folder()::delete);
        });
  }

  private Future<Void> submitTruncation(long offset, Supplier<Future<Void>> task) {
    if (offset < 0) {
      return Future.failedFuture(reader.outOfRange(offset));
    }
    if (log.status().isClosed()) {
      return Future.failedFuture(LogStatus.closedError());
    }
    pendingTruncations++;
    return submitExclusive(task).andThen(done -> pendingTruncations--);
  }

  /**
   * Runs the task on the executor, once compaction, repair and the deletion of old segments have
   * stopped.
   */
  private Future<Void> submitExclusive(Supplier<Future<Void>> task) {
    Future<?> stopped = Future.join(compactor.stop(), repairer.stop());
    return executor.submit(
        () -> stopped.compose(done -> retention.idle()).compose(idle -> task.get()));
  }
}
