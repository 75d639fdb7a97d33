package dev.millrace.log;

import dev.millrace.disk.DiskFile;
import dev.millrace.log.flush.LogFlusher;
import dev.millrace.log.format.BatchBoundary;
import dev.millrace.log.format.Checkpoint;
import dev.millrace.log.format.CheckpointFiles;
import dev.millrace.log.format.CompactionCheckpoint;
import dev.millrace.log.format.IndexEntry;
import dev.millrace.log.format.LeaderEpochHistory;
import dev.millrace.log.format.LogSnapshot;
import dev.millrace.log.format.RecoveryPoint;
import dev.millrace.log.format.SegmentInfo;
import dev.millrace.log.read.LogReader;
import dev.millrace.log.segment.BatchScanner;
import dev.millrace.log.segment.OpenFiles;
import dev.millrace.log.segment.Segment;
import dev.millrace.log.state.LocalLog;
import dev.millrace.log.util.DiskTask;
import dev.millrace.model.Workers;
import dev.millrace.record.Batch;
import io.vertx.core.Future;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Moves the end of a log back. Appends always go on in a new file, so a slice that is already on
 * its way to a socket can never pick up other batches' bytes. Its methods run as chores.
 */
record LogTruncator(
    LocalLog log, OpenFiles files, Workers workers, LogFlusher flusher, LogReader reader) {

  /** Where a segment is to end, and the snapshots that were on disk before. */
  private record TruncationPoint(
      BatchBoundary end, long maxTimestamp, CheckpointFiles.Saved saved) {}

  Future<Void> truncateTo(long offset) {
    if (offset < log.startOffset) {
      return restartAt(offset);
    }
    Future<Void> flushed = flusher.flushNow(LogFlusher.SnapshotPolicy.IF_DUE);
    if (offset >= log.endOffset()) {
      return flushed;
    }
    int index = log.indexOf(offset);
    SegmentInfo segment = log.segments.get(index).info();
    LeaderEpochHistory epochs = log.epochs;
    return flushed
        .compose(done -> workers.run(() -> find(segment, offset, epochs)))
        .compose(
            point ->
                point.end.offset() < log.startOffset
                    ? restartAt(log.startOffset)
                    : apply(index, point).onFailure(log::takeOffline));
  }

  Future<Void> restartAt(long offset) {
    if (log.failure != null) {
      return Future.failedFuture(log.failure);
    }
    reader.truncateSlices(Long.MIN_VALUE);
    dropSegmentsFrom(0);
    log.segments.add(Segment.empty(offset));
    log.recount();
    log.startOffset = offset;
    log.flushed = RecoveryPoint.startOf(offset);
    log.epochs = LeaderEpochHistory.EMPTY;
    log.compacted = CompactionCheckpoint.NONE;
    log.state.reset();
    log.virgin = true;
    log.reshaped = false;
    flusher.restart(offset);
    return DiskTask.run(workers, () -> log.folder.restartAt(offset)).onFailure(log::takeOffline);
  }

  private TruncationPoint find(SegmentInfo segment, long offset, LeaderEpochHistory epochs)
      throws IOException {
    CheckpointFiles.Saved saved = log.folder.checkpoints().read();
    if (!log.folder.disk().exists(log.folder.segment(segment.baseOffset()))) {
      return new TruncationPoint(segment.start(), Batch.NO_TIMESTAMP, saved);
    }
    try (DiskFile file = log.folder.openToRead(segment)) {
      IndexEntry entry =
          log.folder.index(segment.baseOffset()).floor(segment, file, m -> m.offset() <= offset);
      BatchScanner scanner = log.folder.scan(segment, file, entry.boundary(), epochs);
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

  private Future<Void> apply(int index, TruncationPoint point) {
    Segment segment = log.segments.get(index);
    BatchBoundary end = point.end;
    List<Long> later = log.segments.stream().skip(index + 1L).map(s -> s.baseOffset).toList();
    reader.truncateSlices(end.offset());
    dropSegmentsFrom(end.position() == 0 ? index : index + 1);
    segment.endOffset = end.offset();
    segment.size = end.position();
    segment.maxTimestamp = point.maxTimestamp;
    segment.recent = null;
    segment.takePendingIndexEntries();
    log.segments.add(Segment.empty(end.offset()));
    log.recount();
    log.epochs = log.epochs.before(end.offset());
    log.compacted = log.compacted.within(end.offset());
    log.flushed = new RecoveryPoint(segment.baseOffset, end.position(), end.offset());

    Checkpoint earlier = log.checkpointAt(log.flushed);
    LogSnapshot durable = ifNotPast(point.saved.durable(), end);
    LogSnapshot base = LogSnapshot.later(ifNotPast(point.saved.recent(), end), durable);
    if (durable == null) {
      flusher.durableSnapshotDeleted();
    }
    return DiskTask.run(
            workers,
            () -> {
              CompactionCheckpoint.deleteIfPast(end.offset(), log.folder);
              log.folder.checkpoints().rewind(earlier, durable == null);
              log.folder.truncate(segment.baseOffset, end.position(), later);
            })
        .compose(done -> new StateRebuilder(log, workers).from(base))
        .compose(done -> flusher.flushNow(LogFlusher.SnapshotPolicy.ALWAYS));
  }

  private static @Nullable LogSnapshot ifNotPast(
      @Nullable LogSnapshot snapshot, BatchBoundary end) {
    return snapshot != null && snapshot.recoveryPoint().offset() <= end.offset() ? snapshot : null;
  }

  private void dropSegmentsFrom(int index) {
    List<Segment> dropped = log.segments.subList(index, log.segments.size());
    dropped.forEach(files::retire);
    dropped.clear();
    log.rewrites++;
  }
}
