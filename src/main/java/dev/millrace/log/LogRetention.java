package dev.millrace.log;

import dev.millrace.log.flush.LogFlusher;
import dev.millrace.log.flush.SnapshotPolicy;
import dev.millrace.log.format.Checkpoint;
import dev.millrace.log.segment.OpenFiles;
import dev.millrace.log.segment.Segment;
import dev.millrace.log.state.LogState;
import dev.millrace.log.util.DiskTask;
import dev.millrace.log.util.SerialExecutor;
import dev.millrace.model.Workers;
import io.vertx.core.Future;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Advances the log start offset and deletes the segments below it, for retention or DeleteRecords.
 * Works on a full disk.
 */
final class LogRetention {
  private final LogState log;
  private final OpenFiles files;
  private final Workers workers;
  private final SerialExecutor executor;
  private final LogFlusher flusher;

  /** Deleting a large file is slow, and flushes must not wait behind it. */
  private final SerialExecutor deletions = new SerialExecutor();

  private Future<Void> retention = Future.succeededFuture();

  LogRetention(
      LogState log, OpenFiles files, Workers workers, SerialExecutor executor, LogFlusher flusher) {
    this.log = log;
    this.files = files;
    this.workers = workers;
    this.executor = executor;
    this.flusher = flusher;
  }

  Future<Void> applyRetention(LogSettings settings, long upToOffset) {
    if (!retention.isComplete()) {
      return retention;
    }
    if (log.firstSegment().endOffset() > upToOffset
        || !isExpired(log.firstSegment(), log.sizeBytes(), settings, log.nowMs())) {
      return Future.succeededFuture();
    }
    retention = trim(() -> firstRetainedOffset(settings, log.nowMs(), upToOffset));
    return retention;
  }

  Future<Void> deleteBefore(long offset) {
    return trim(() -> Math.min(offset, log.endOffset()));
  }

  /** Completes when the files of dropped segments are gone, and their names can be used again. */
  Future<Void> idle() {
    return deletions.idle();
  }

  private Future<Void> trim(Supplier<Long> target) {
    return executor
        .submit(() -> advanceTo(Math.max(log.startOffset(), target.get())))
        .compose(Function.identity());
  }

  long firstRetainedOffset(LogSettings settings, long nowMs, long upToOffset) {
    long sizeBytes = log.sizeBytes();
    for (Segment segment : log.segments()) {
      if (segment.endOffset() > upToOffset || !isExpired(segment, sizeBytes, settings, nowMs)) {
        return segment.baseOffset();
      }
      sizeBytes -= segment.size();
    }
    return log.endOffset();
  }

  /** By size, a segment expires only if the segments after it still reach the limit. */
  private static boolean isExpired(
      Segment oldest, long sizeBytes, LogSettings settings, long nowMs) {
    return oldest.endOffset() > oldest.baseOffset()
        && ((settings.retentionMs() >= 0 && oldest.ageMs(nowMs) > settings.retentionMs())
            || (settings.retentionBytes() >= 0
                && sizeBytes - oldest.size() >= settings.retentionBytes()));
  }

  /** The inner future is the deletion of the files, which continues after the executor's task. */
  private Future<Future<Void>> advanceTo(long offset) {
    if (offset == log.endOffset()) {
      log.roll();
    }
    long previous = log.startOffset();
    long keptBase = log.segmentAt(offset).baseOffset();
    boolean deletes = keptBase > log.firstSegment().baseOffset();
    // The state machine must not depend on replaying batches that are about to be deleted.
    boolean snapshot = deletes && flusher.durableSnapshotOffset() < keptBase;
    return flusher
        .flushNow(snapshot ? SnapshotPolicy.DURABLY : SnapshotPolicy.IF_DUE)
        .compose(flushed -> storeStart(previous, offset));
  }

  private Future<Future<Void>> storeStart(long previous, long offset) {
    log.validateStartOffset(offset);
    return DiskTask.run(workers, () -> log.folder().writeStartOffset(previous, offset))
        .transform(
            written -> {
              if (written.succeeded()) {
                return Future.succeededFuture(deleteLater(drop(offset)));
              }
              // Without a checkpoint, only the newest segment file records the log end offset.
              int deletedLast = !flusher.hasCheckpoint() && offset == log.endOffset() ? 1 : 0;
              return log.segmentIndexOf(offset) > deletedLast
                  ? deleteThenWriteStart(previous, offset, deletedLast)
                      .map(Future.<Void>succeededFuture())
                  : Future.failedFuture(written.cause());
            });
  }

  private List<Segment> drop(long offset) {

    List<Segment> dropped = log.advanceStartTo(offset);
    dropped.forEach(files::retire);
    return dropped;
  }

  private Future<Void> deleteLater(List<Segment> dropped) {
    if (dropped.isEmpty()) {
      return Future.succeededFuture();
    }
    DiskTask job =
        () -> {
          for (Segment segment : dropped) {
            log.folder().deleteSegment(segment.baseOffset());
          }
        };
    return deletions.submit(() -> DiskTask.run(workers, job));
  }

  /**
   * Some file systems refuse even a new name when full. Then the segments must be deleted first.
   *
   * @param deletedLast how many of the newest dropped segments stay until the start is written
   */
  private Future<Void> deleteThenWriteStart(long previous, long offset, int deletedLast) {
    List<Segment> dropped = drop(offset);
    int deletedFirst = dropped.size() - deletedLast;
    Checkpoint checkpoint = log.checkpoint();
    return DiskTask.run(
        workers,
        () -> {
          log.folder().checkpoints().overwrite(checkpoint);
          log.folder().sync();
          for (Segment segment : dropped.subList(0, deletedFirst)) {
            log.folder().deleteSegment(segment.baseOffset());
            log.folder().sync(); // Oldest first: a hole in the middle would look like a lost tail.
          }
          log.folder().writeStartOffset(previous, offset);
          for (Segment segment : dropped.subList(deletedFirst, dropped.size())) {
            log.folder().deleteSegment(segment.baseOffset());
          }
        });
  }
}
