package dev.millrace.log;

import dev.millrace.disk.DiskFile;
import dev.millrace.log.flush.LogFlusher;
import dev.millrace.log.flush.SnapshotPolicy;
import dev.millrace.log.flush.WalFence;
import dev.millrace.log.format.BatchBoundary;
import dev.millrace.log.format.Checkpoint;
import dev.millrace.log.format.CheckpointFiles;
import dev.millrace.log.format.CompactionCheckpoint;
import dev.millrace.log.format.IndexEntry;
import dev.millrace.log.format.LeaderEpochHistory;
import dev.millrace.log.format.LogSnapshot;
import dev.millrace.log.format.SegmentInfo;
import dev.millrace.log.format.UnappliedRange;
import dev.millrace.log.read.LogReader;
import dev.millrace.log.segment.BatchScanner;
import dev.millrace.log.segment.OpenFiles;
import dev.millrace.log.segment.Segment;
import dev.millrace.log.state.LogState;
import dev.millrace.log.util.DiskTask;
import dev.millrace.model.Workers;
import dev.millrace.record.Batch;
import io.vertx.core.Future;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Truncates a log: moves its end back, or empties it. Appends always continue in a new file, so a
 * slice that is already being sent to a socket can never pick up other batches' bytes. Each method
 * runs as a task of the log's executor.
 */
record LogTruncator(
    LogState log,
    OpenFiles files,
    Workers workers,
    LogFlusher flusher,
    WalFence fence,
    LogReader reader) {
  /**
   * Where a segment is to end.
   *
   * @param maxTimestamp the largest timestamp that stays in the segment
   * @param saved the snapshots on disk before the truncation
   */
  private record TruncationPoint(
      BatchBoundary end, long maxTimestamp, CheckpointFiles.Saved saved) {}

  Future<Void> truncateTo(long offset) {
    if (offset < log.startOffset()) {
      return truncateFullyAndStartAt(offset);
    }
    Future<Void> flushed = flusher.flushNow(SnapshotPolicy.IF_DUE);
    if (offset >= log.endOffset()) {
      return flushed;
    }
    Segment segment = log.segmentAt(offset);
    SegmentInfo info = segment.info();
    LeaderEpochHistory epochs = log.epochs();
    return flushed
        .compose(done -> fence.voidEntriesBelow(Long.MAX_VALUE))
        .compose(done -> workers.run(() -> findPoint(info, offset, epochs)))
        .compose(
            point ->
                point.end.offset() < log.startOffset()
                    ? truncateFullyAndStartAt(log.startOffset())
                    : truncateAt(segment, point).onFailure(log.status()::takeOffline));
  }

  Future<Void> truncateFullyAndStartAt(long offset) {
    Throwable failure = log.status().failure();
    if (failure != null) {
      return Future.failedFuture(failure);
    }
    reader.truncateSlices(Long.MIN_VALUE);
    log.restartAt(offset).forEach(files::retire);
    flusher.onRestart(offset);
    fence.onRestart();
    return DiskTask.run(workers, () -> log.folder().restartAt(offset))
        .onFailure(log.status()::takeOffline);
  }

  /** Finds the last batch boundary at or below the offset, on a worker. */
  private TruncationPoint findPoint(SegmentInfo segment, long offset, LeaderEpochHistory epochs)
      throws IOException {
    CheckpointFiles.Saved saved = log.folder().checkpoints().read();
    if (!log.folder().disk().exists(log.folder().segment(segment.baseOffset()))) {
      return new TruncationPoint(segment.start(), Batch.NO_TIMESTAMP, saved);
    }
    try (DiskFile file = BatchScanner.openSegment(log.folder(), segment)) {
      IndexEntry entry =
          log.folder()
              .index(segment.baseOffset())
              .floor(segment, file, each -> each.offset() <= offset);
      BatchScanner scanner = BatchScanner.of(log.folder(), segment, file, entry.boundary(), epochs);
      long maxTimestamp = entry.maxTimestampBefore();
      while (true) {
        BatchScanner.Step step = scanner.next();
        if (step == BatchScanner.Step.DAMAGE) {
          scanner.skipDamage();
        }
        if (step == BatchScanner.Step.END || scanner.after().offset() > offset) {
          return new TruncationPoint(scanner.before(), maxTimestamp, saved);
        }
        if (step == BatchScanner.Step.BATCH) {
          maxTimestamp = Math.max(maxTimestamp, scanner.header().maxRecordTimestamp());
        }
      }
    }
  }

  /**
   * The checkpoint moves back before the files shrink. Otherwise a crash in between would leave
   * less than the checkpoint promises, which recovery takes for damage.
   */
  private Future<Void> truncateAt(Segment segment, TruncationPoint point) {
    BatchBoundary end = point.end;
    List<Long> later =
        log.segments().stream()
            .map(Segment::baseOffset)
            .filter(base -> base > segment.baseOffset())
            .toList();
    reader.truncateSlices(end.offset());
    log.truncateTo(segment, end, point.maxTimestamp).forEach(files::retire);
    return rebuildStateFrom(
        end.offset(),
        point.saved,
        () -> log.folder().truncate(segment.baseOffset(), end.position(), later));
  }

  /** Gives the state machine the batches that it lacked, now that they have been repaired. */
  Future<Void> rebuildState() {
    UnappliedRange unapplied = log.damage().unapplied();
    if (unapplied == null) {
      return Future.succeededFuture();
    }
    return flusher
        .flushNow(SnapshotPolicy.IF_DUE)
        .compose(flushed -> workers.run(log.folder().checkpoints()::read))
        .compose(
            saved ->
                rebuildStateFrom(unapplied.fromOffset(), saved, () -> {})
                    .onFailure(log.status()::takeOffline));
  }

  /** Drops the snapshots past the offset, changes the files, and replays the batches. */
  private Future<Void> rebuildStateFrom(
      long offset, CheckpointFiles.Saved saved, DiskTask changeFiles) {
    Checkpoint checkpoint = log.checkpoint();
    long endOffset = log.endOffset();
    LogSnapshot durable = ifNotPast(saved.durable(), offset);
    LogSnapshot latest = LogSnapshot.later(ifNotPast(saved.recent(), offset), durable);
    if (durable == null) {
      flusher.onDurableSnapshotDeleted();
    }
    return DiskTask.run(
            workers,
            () -> {
              CompactionCheckpoint.deleteIfPast(endOffset, log.folder());
              log.folder().checkpoints().rewind(checkpoint, durable == null);
              changeFiles.run();
            })
        .compose(done -> new StateRebuilder(log, workers).from(latest))
        .compose(done -> flusher.flushNow(SnapshotPolicy.ALWAYS));
  }

  private static @Nullable LogSnapshot ifNotPast(@Nullable LogSnapshot snapshot, long offset) {
    return snapshot != null && snapshot.recoveryPoint().offset() <= offset ? snapshot : null;
  }
}
