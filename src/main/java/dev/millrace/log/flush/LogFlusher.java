package dev.millrace.log.flush;

import dev.millrace.log.Log;
import dev.millrace.log.format.Checkpoint;
import dev.millrace.log.format.IndexEntry;
import dev.millrace.log.format.LogSnapshot;
import dev.millrace.log.format.RecoveryPoint;
import dev.millrace.log.format.SegmentInfo;
import dev.millrace.log.segment.Segment;
import dev.millrace.log.state.LocalLog;
import dev.millrace.log.util.SerialExecutor;
import dev.millrace.model.Workers;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Group commit, and the decision when a flush also takes a snapshot. */
public final class LogFlusher {
  private static final Logger LOG = LoggerFactory.getLogger(Log.class);

  /** Just under the usual time between flushes, so that each of those can take one. */
  private static final long SNAPSHOT_GAP_MS = 900;

  /** A snapshot must spare recovery this many times its own size. */
  private static final int SNAPSHOT_PAYOFF = 8;

  private static final long MAX_BYTES_BETWEEN_SNAPSHOTS = 64L << 20;
  private static final long MAX_BYTES_BETWEEN_DURABLE = 256L << 20;

  public enum SnapshotPolicy {
    IF_DUE,
    IF_CHANGED,
    ALWAYS,
    DURABLY
  }

  /** What recovery found of checkpoint and snapshots, and how much it had to read past them. */
  public record RecoveredSnapshots(
      boolean hasCheckpoint, long durableSnapshotOffset, int snapshotBytes, long replayedBytes) {}

  private final LocalLog log;
  private final SerialExecutor executor;
  private final Workers workers;

  private long flushedWrites;
  private long runningWrites;
  private @Nullable Future<Void> running;
  private @Nullable Promise<Void> waiting;

  private boolean hasCheckpoint;
  private boolean checkpointBehind;
  private long durableSnapshotOffset;
  private long appendedAtDurable;
  private long appendedAtSnapshot;
  private long snapshotBytes;
  private long snapshotMs;

  public LogFlusher(
      LocalLog log, SerialExecutor executor, Workers workers, RecoveredSnapshots start) {
    this.log = log;
    this.executor = executor;
    this.workers = workers;
    hasCheckpoint = start.hasCheckpoint;
    durableSnapshotOffset = start.durableSnapshotOffset;
    snapshotBytes = start.snapshotBytes;
    appendedAtSnapshot = -start.replayedBytes;
    appendedAtDurable = appendedAtSnapshot;
  }

  /** The folder has been emptied, and the log goes on at this offset. */
  public void restart(long offset) {
    flushedWrites = log.writes;
    hasCheckpoint = false;
    checkpointBehind = false;
    durableSnapshotOffset = offset;
    snapshotBytes = 0;
    appendedAtSnapshot = log.appendedBytes;
    appendedAtDurable = log.appendedBytes;
  }

  public void durableSnapshotDeleted() {
    durableSnapshotOffset = 0;
  }

  public boolean needsFlush() {
    return log.writes != flushedWrites;
  }

  /** The end offset of the snapshot that survives a power cut. */
  public long durableSnapshotOffset() {
    return durableSnapshotOffset;
  }

  public Future<Void> flush() {
    if (log.failure != null) {
      return Future.failedFuture(log.failure);
    }
    if (!needsFlush()) {
      return Future.succeededFuture();
    }
    return running != null && runningWrites == log.writes ? running : joinNext();
  }

  /** A log that has gone quiet gets no more flushes, and may still be owed a snapshot. */
  public void snapshotIfDue() {
    if (log.failure == null && !needsFlush() && running == null && isSnapshotDue()) {
      joinNext();
    }
  }

  /** Flushes now. Only a chore may call this, which is what keeps syncs from overlapping. */
  public Future<Void> flushNow(SnapshotPolicy policy) {
    if (log.failure != null) {
      return Future.failedFuture(log.failure);
    }
    boolean snapshot =
        switch (policy) {
          case IF_DUE -> isSnapshotDue();
          case IF_CHANGED ->
              log.reshaped || checkpointBehind || log.appendedBytes > appendedAtSnapshot;
          case ALWAYS, DURABLY -> true;
        };
    if (!snapshot && !needsFlush()) {
      return Future.succeededFuture();
    }
    FlushJob job = plan(snapshot, policy == SnapshotPolicy.DURABLY || isDurableDue());
    Promise<Void> done = Promise.promise();
    running = done.future();
    runningWrites = log.writes;
    workers
        .run(job::run)
        .onComplete(
            result -> {
              running = null;
              if (result.succeeded()) {
                succeeded(job, result.result());
                done.complete();
              } else {
                failed(job, result.cause());
                done.fail(result.cause());
              }
            });
    return done.future();
  }

  private Future<Void> joinNext() {
    if (waiting != null) {
      return waiting.future();
    }
    Promise<Void> next = Promise.promise();
    waiting = next;
    executor
        .submit(
            () -> {
              waiting = null;
              return flushNow(SnapshotPolicy.IF_DUE);
            })
        .onComplete(next);
    return next.future();
  }

  private boolean isSnapshotDue() {
    long bytes = log.appendedBytes - appendedAtSnapshot;
    boolean paysOff = bytes > SNAPSHOT_PAYOFF * snapshotBytes;
    if (Math.abs(log.nowMs - snapshotMs) < SNAPSHOT_GAP_MS) {
      return paysOff && bytes >= MAX_BYTES_BETWEEN_SNAPSHOTS;
    }
    return paysOff || log.reshaped || checkpointBehind;
  }

  private boolean isDurableDue() {
    return durableSnapshotOffset < log.first().baseOffset
        || log.appendedBytes - appendedAtDurable >= MAX_BYTES_BETWEEN_DURABLE;
  }

  private FlushJob plan(boolean withSnapshot, boolean durable) {
    LogSnapshot snapshot = withSnapshot ? takeSnapshot(durable) : null;
    List<FlushJob.DirtySegment> dirty = new ArrayList<>(1);
    // Replayed segments have index entries to write even though they are flushed.
    int from = withSnapshot ? 0 : Math.max(0, log.indexOf(log.flushed.segmentBase()));
    for (Segment segment : log.segments.subList(from, log.segments.size())) {
      List<IndexEntry> entries = segment.takePendingIndexEntries();
      if (segment.unsynced || !entries.isEmpty()) {
        dirty.add(new FlushJob.DirtySegment(segment, segment.unsynced, entries));
        segment.unsynced = false;
      }
    }
    boolean newFiles = log.newFiles;
    log.newFiles = false;
    Checkpoint checkpoint = log.checkpointAt(RecoveryPoint.endOf(log.active().info()));
    return new FlushJob(
        log.folder, dirty, newFiles, !hasCheckpoint, checkpoint, snapshot, withSnapshot && durable);
  }

  private LogSnapshot takeSnapshot(boolean durable) {
    List<SegmentInfo> segments = log.segments.stream().map(Segment::info).toList();
    LogSnapshot snapshot =
        new LogSnapshot(segments, log.epochs, ByteBuffer.wrap(log.state.snapshot()));
    snapshotBytes = snapshot.size();
    snapshotMs = log.nowMs;
    appendedAtSnapshot = log.appendedBytes;
    if (durable) {
      appendedAtDurable = log.appendedBytes;
    }
    log.reshaped = false;
    return snapshot;
  }

  private void succeeded(FlushJob job, FlushJob.Outcome outcome) {
    flushedWrites = runningWrites;
    log.flushed = job.checkpoint().recoveryPoint();
    hasCheckpoint |= outcome.checkpointWritten();
    IOException problem = outcome.problem();
    if (problem != null) {
      if (!checkpointBehind) {
        LOG.warn(
            "Could not write the checkpoint or index of {}, so a restart will read more: {}",
            log.folder.path(),
            problem.toString());
      }
      checkpointBehind = true;
    } else if (job.snapshot() != null) {
      checkpointBehind = false;
      if (job.durable()) {
        durableSnapshotOffset = log.flushed.offset();
      }
    }
  }

  /** After a failed sync the system may drop the pages and report success on the next. */
  private void failed(FlushJob job, Throwable cause) {
    boolean couldNotOpen =
        cause instanceof FileSystemException && !(cause instanceof NoSuchFileException);
    if (!couldNotOpen) {
      log.takeOffline(cause);
      return;
    }
    job.dirty().forEach(dirty -> dirty.segment().unsynced |= dirty.needsFsync());
    log.newFiles |= job.newFiles();
    checkpointBehind = true;
  }
}
