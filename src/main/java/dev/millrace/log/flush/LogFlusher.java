package dev.millrace.log.flush;

import dev.millrace.log.format.LogSnapshot;
import dev.millrace.log.state.LogState;
import dev.millrace.log.state.PendingFlush;
import dev.millrace.log.util.InvariantViolation;
import dev.millrace.log.util.SerialExecutor;
import dev.millrace.model.Workers;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Flushes a log, with group commit: the callers that arrive during one fsync share the next. */
public final class LogFlusher {
  private static final Logger LOG = LoggerFactory.getLogger(LogFlusher.class);

  private final LogState log;
  private final SerialExecutor executor;
  private final Workers workers;
  private final LongConsumer syncNanos;
  private final SnapshotScheduler snapshots;

  /** The flush that a worker is running. Null between flushes. */
  private @Nullable PendingFlush running;

  /** The result of the latest flush that was started. */
  private Future<Void> runningResult = Future.succeededFuture();

  /** The flush that waits in the executor's queue, which covers all writes up to its start. */
  private @Nullable Promise<Void> queued;

  private boolean hasCheckpoint;

  public LogFlusher(
      LogState log,
      SerialExecutor executor,
      Workers workers,
      LongConsumer syncNanos,
      RecoveredSnapshots recovered) {
    this.syncNanos = syncNanos;
    this.log = log;
    this.executor = executor;
    this.workers = workers;
    snapshots = new SnapshotScheduler(log, recovered);
    hasCheckpoint = recovered.hasCheckpoint();
  }

  /** Completes when every write so far is durable. */
  public Future<Void> flush() {
    Throwable failure = log.status().failure();
    if (failure != null) {
      return Future.failedFuture(failure);
    }
    if (!log.needsFlush()) {
      return Future.succeededFuture();
    }
    return running != null && !log.hasWritesAfter(running) ? runningResult : joinQueued();
  }

  /**
   * An idle log gets no more flushes, so this takes a snapshot that has become due since the last.
   */
  public void snapshotIfDue() {
    if (!log.status().isOffline()
        && !log.needsFlush()
        && running == null
        && snapshots.needsSnapshot(SnapshotPolicy.IF_DUE)) {
      joinQueued();
    }
  }

  /** Flushes at once. Only a task of the log's executor may call this, so flushes never overlap. */
  public Future<Void> flushNow(SnapshotPolicy policy) {
    Throwable failure = log.status().failure();
    if (failure != null) {
      return Future.failedFuture(failure);
    }
    boolean withSnapshot = snapshots.needsSnapshot(policy);
    if (!withSnapshot && !log.needsFlush()) {
      return Future.succeededFuture();
    }
    boolean durable = withSnapshot && snapshots.needsDurable(policy);
    LogSnapshot snapshot = withSnapshot ? snapshots.takeSnapshot(durable) : null;
    var job =
        new FlushJob(log.folder(), log.beginFlush(withSnapshot), !hasCheckpoint, snapshot, durable);
    Promise<Void> done = Promise.promise();
    running = job.flush();
    runningResult = done.future();
    workers
        .run(() -> job.run(syncNanos))
        .onComplete(
            result -> {
              running = null;
              if (result.succeeded()) {
                onFlushed(job, result.result(), done);
              } else {
                onFailed(job, result.cause());
                done.fail(result.cause());
              }
            });
    return done.future();
  }

  /** Whether a flush waits to start, and so will cover the next write too. */
  boolean hasQueued() {
    return queued != null;
  }

  /** Whether the folder has a readable checkpoint, which can be overwritten on a full disk. */
  public boolean hasCheckpoint() {
    return hasCheckpoint;
  }

  /** The end offset of the snapshot that survives a power cut. */
  public long durableSnapshotOffset() {
    return snapshots.durableOffset();
  }

  /** Truncation is deleting the durable snapshot. */
  public void onDurableSnapshotDeleted() {
    snapshots.onDurableDeleted();
  }

  /** The folder is being emptied, and the log continues at this offset. */
  public void onRestart(long offset) {
    hasCheckpoint = false;
    snapshots.onRestart(offset);
  }

  private Future<Void> joinQueued() {
    if (queued != null) {
      return queued.future();
    }
    Promise<Void> next = Promise.promise();
    queued = next;
    executor
        .submit(
            () -> {
              queued = null;
              return flushNow(SnapshotPolicy.IF_DUE);
            })
        .onComplete(next);
    return next.future();
  }

  private void onFlushed(FlushJob job, FlushJob.Outcome outcome, Promise<Void> done) {
    try {
      log.completeFlush(job.flush());
    } catch (InvariantViolation violation) {
      done.fail(violation);
      return;
    }
    hasCheckpoint |= outcome.checkpointWritten();
    IOException writeFailure = outcome.writeFailure();
    LogSnapshot snapshot = job.snapshot();
    if (writeFailure != null) {
      if (!snapshots.hasWriteFailed()) {
        LOG.warn(
            "Could not write the checkpoint or index of {}, so a restart will read more: {}",
            log.folder().path(),
            writeFailure.toString());
      }
      snapshots.onWriteFailed();
    } else if (snapshot != null) {
      snapshots.onStored(snapshot, job.durableSnapshot());
    }
    done.complete();
  }

  /**
   * Whether the work only failed to open a file, as for lack of descriptors, and can be retried. A
   * failed fsync cannot: the system may drop the dirty pages and report success the next time.
   */
  static boolean couldNotOpen(Throwable cause) {
    return cause instanceof FileSystemException && !(cause instanceof NoSuchFileException);
  }

  private void onFailed(FlushJob job, Throwable cause) {
    if (couldNotOpen(cause)) {
      log.abortFlush(job.flush());
      snapshots.onWriteFailed();
    } else {
      log.status().takeOffline(cause);
    }
  }
}
