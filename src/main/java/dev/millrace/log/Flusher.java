package dev.millrace.log;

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
final class Flusher {
  private static final Logger LOG = LoggerFactory.getLogger(Log.class);

  /** Just under the usual time between flushes, so that each of those can take one. */
  private static final long SNAPSHOT_GAP_MS = 900;

  /** A snapshot must spare recovery this many times its own size. */
  private static final int SNAPSHOT_PAYOFF = 8;

  private static final long MAX_BYTES_BETWEEN_SNAPSHOTS = 64L << 20;
  private static final long MAX_BYTES_BETWEEN_DURABLE = 256L << 20;

  enum Snapshotting {
    IF_DUE,
    IF_CHANGED,
    ALWAYS,
    DURABLY
  }

  /** What recovery found of checkpoint and snapshots, and how much it had to read past them. */
  record Start(boolean hasCheckpoint, long durableOffset, int snapshotBytes, long replayedBytes) {}

  private final Contents log;
  private final Chores chores;
  private final Workers workers;

  private long flushedWrites;
  private long runningWrites;
  private @Nullable Future<Void> running;
  private @Nullable Promise<Void> waiting;

  private boolean hasCheckpoint;
  private boolean behind;
  private long durableOffset;
  private long appendedAtDurable;
  private long appendedAtSnapshot;
  private long snapshotBytes;
  private long snapshotMs;

  Flusher(Contents log, Chores chores, Workers workers, Start start) {
    this.log = log;
    this.chores = chores;
    this.workers = workers;
    hasCheckpoint = start.hasCheckpoint;
    durableOffset = start.durableOffset;
    snapshotBytes = start.snapshotBytes;
    appendedAtSnapshot = -start.replayedBytes;
    appendedAtDurable = appendedAtSnapshot;
  }

  /** The folder has been emptied, and the log goes on at this offset. */
  void restart(long offset) {
    flushedWrites = log.writes;
    hasCheckpoint = false;
    behind = false;
    durableOffset = offset;
    snapshotBytes = 0;
    appendedAtSnapshot = log.appendedBytes;
    appendedAtDurable = log.appendedBytes;
  }

  void forgetDurable() {
    durableOffset = 0;
  }

  boolean needsFlush() {
    return log.writes != flushedWrites;
  }

  /** The end offset of the snapshot that survives a power cut. */
  long durableOffset() {
    return durableOffset;
  }

  Future<Void> flush() {
    if (log.failure != null) {
      return Future.failedFuture(log.failure);
    }
    if (!needsFlush()) {
      return Future.succeededFuture();
    }
    return running != null && runningWrites == log.writes ? running : joinNext();
  }

  /** A log that has gone quiet gets no more flushes, and may still be owed a snapshot. */
  void catchUp() {
    if (log.failure == null && !needsFlush() && running == null && isSnapshotDue()) {
      joinNext();
    }
  }

  /** Flushes now. Only a chore may call this, which is what keeps syncs from overlapping. */
  Future<Void> sync(Snapshotting snapshotting) {
    if (log.failure != null) {
      return Future.failedFuture(log.failure);
    }
    boolean snapshot =
        switch (snapshotting) {
          case IF_DUE -> isSnapshotDue();
          case IF_CHANGED -> log.reshaped || behind || log.appendedBytes > appendedAtSnapshot;
          case ALWAYS, DURABLY -> true;
        };
    if (!snapshot && !needsFlush()) {
      return Future.succeededFuture();
    }
    FlushJob job = plan(snapshot, snapshotting == Snapshotting.DURABLY || isDurableDue());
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
    chores
        .submit(
            () -> {
              waiting = null;
              return sync(Snapshotting.IF_DUE);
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
    return paysOff || log.reshaped || behind;
  }

  private boolean isDurableDue() {
    return durableOffset < log.first().baseOffset
        || log.appendedBytes - appendedAtDurable >= MAX_BYTES_BETWEEN_DURABLE;
  }

  private FlushJob plan(boolean withSnapshot, boolean durable) {
    Snapshot snapshot = withSnapshot ? takeSnapshot(durable) : null;
    List<FlushJob.Dirty> dirty = new ArrayList<>(1);
    // Replayed segments have index entries to write even though they are flushed.
    int from = withSnapshot ? 0 : Math.max(0, log.indexOf(log.flushed.segmentBase()));
    for (Segment segment : log.segments.subList(from, log.segments.size())) {
      List<Mark> marks = segment.takeUnindexed();
      if (segment.unsynced || !marks.isEmpty()) {
        dirty.add(new FlushJob.Dirty(segment, segment.unsynced, marks));
        segment.unsynced = false;
      }
    }
    boolean newFiles = log.newFiles;
    log.newFiles = false;
    Checkpoint checkpoint = log.checkpointAt(FlushPoint.endOf(log.active().info()));
    return new FlushJob(
        log.folder, dirty, newFiles, !hasCheckpoint, checkpoint, snapshot, withSnapshot && durable);
  }

  private Snapshot takeSnapshot(boolean durable) {
    List<SegmentInfo> segments = log.segments.stream().map(Segment::info).toList();
    Snapshot snapshot = new Snapshot(segments, log.epochs, ByteBuffer.wrap(log.state.snapshot()));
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
    log.flushed = job.checkpoint().flushed();
    hasCheckpoint |= outcome.checkpointWritten();
    IOException problem = outcome.problem();
    if (problem != null) {
      if (!behind) {
        LOG.warn(
            "Could not write the checkpoint or index of {}, so a restart will read more: {}",
            log.folder.path(),
            problem.toString());
      }
      behind = true;
    } else if (job.snapshot() != null) {
      behind = false;
      if (job.durable()) {
        durableOffset = log.flushed.offset();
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
    job.dirty().forEach(dirty -> dirty.segment().unsynced |= dirty.unsynced());
    log.newFiles |= job.newFiles();
    behind = true;
  }
}
