package dev.millrace.log;

import dev.millrace.disk.DiskFile;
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
record Truncator(
    Contents log, OpenFiles files, Workers workers, Flusher flusher, LogReader reader) {

  /** Where a segment is to end, and the snapshots that were on disk before. */
  private record Cut(Boundary end, long maxTimestamp, CheckpointFiles.Saved saved) {}

  Future<Void> truncateTo(long offset) {
    if (offset < log.startOffset) {
      return restartAt(offset);
    }
    Future<Void> flushed = flusher.sync(Flusher.Snapshotting.IF_DUE);
    if (offset >= log.endOffset()) {
      return flushed;
    }
    int index = log.indexOf(offset);
    SegmentInfo segment = log.segments.get(index).info();
    EpochHistory epochs = log.epochs;
    return flushed
        .compose(done -> workers.run(() -> find(segment, offset, epochs)))
        .compose(
            cut ->
                cut.end.offset() < log.startOffset
                    ? restartAt(log.startOffset)
                    : apply(index, cut).onFailure(log::takeOffline));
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
    log.flushed = FlushPoint.startOf(offset);
    log.epochs = EpochHistory.EMPTY;
    log.compacted = Compacted.NOTHING;
    log.state.reset();
    log.virgin = true;
    log.reshaped = false;
    flusher.restart(offset);
    return Blocking.run(workers, () -> log.folder.restartAt(offset)).onFailure(log::takeOffline);
  }

  private Cut find(SegmentInfo segment, long offset, EpochHistory epochs) throws IOException {
    CheckpointFiles.Saved saved = log.folder.checkpoints().read();
    if (!log.folder.disk().exists(log.folder.segment(segment.baseOffset()))) {
      return new Cut(segment.start(), Batch.NO_TIMESTAMP, saved);
    }
    try (DiskFile file = log.folder.openToRead(segment)) {
      Mark mark =
          log.folder.index(segment.baseOffset()).floor(segment, file, m -> m.offset() <= offset);
      BatchScanner scanner = log.folder.scan(segment, file, mark.boundary(), epochs);
      long maxTimestamp = mark.newestBefore();
      while (true) {
        BatchScanner.Step step = scanner.next();
        if (step == BatchScanner.Step.DAMAGE) {
          scanner.skipDamage();
        }
        if (step == BatchScanner.Step.END || scanner.after().offset() > offset) {
          return new Cut(scanner.before(), maxTimestamp, saved);
        }
        if (step == BatchScanner.Step.BATCH) {
          maxTimestamp = Math.max(maxTimestamp, scanner.header().newestRecordTime());
        }
      }
    }
  }

  private Future<Void> apply(int index, Cut cut) {
    Segment segment = log.segments.get(index);
    Boundary end = cut.end;
    List<Long> later = log.segments.stream().skip(index + 1L).map(s -> s.baseOffset).toList();
    reader.truncateSlices(end.offset());
    dropSegmentsFrom(end.position() == 0 ? index : index + 1);
    segment.endOffset = end.offset();
    segment.size = end.position();
    segment.maxTimestamp = cut.maxTimestamp;
    segment.recent = null;
    segment.takeUnindexed();
    log.segments.add(Segment.empty(end.offset()));
    log.recount();
    log.epochs = log.epochs.before(end.offset());
    log.compacted = log.compacted.within(end.offset());
    log.flushed = new FlushPoint(segment.baseOffset, end.position(), end.offset());

    Checkpoint earlier = log.checkpointAt(log.flushed);
    Snapshot durable = ifNotPast(cut.saved.durable(), end);
    Snapshot base = Snapshot.later(ifNotPast(cut.saved.recent(), end), durable);
    if (durable == null) {
      flusher.forgetDurable();
    }
    return Blocking.run(
            workers,
            () -> {
              Compacted.forgetIfPast(end.offset(), log.folder);
              log.folder.checkpoints().rewind(earlier, durable == null);
              log.folder.cut(segment.baseOffset, end.position(), later);
            })
        .compose(done -> new StateReplay(log, workers).from(base))
        .compose(done -> flusher.sync(Flusher.Snapshotting.ALWAYS));
  }

  private static @Nullable Snapshot ifNotPast(@Nullable Snapshot snapshot, Boundary end) {
    return snapshot != null && snapshot.point().offset() <= end.offset() ? snapshot : null;
  }

  private void dropSegmentsFrom(int index) {
    List<Segment> dropped = log.segments.subList(index, log.segments.size());
    dropped.forEach(files::retire);
    dropped.clear();
    log.rewrites++;
  }
}
