package dev.millrace.log.flush;

import dev.millrace.log.state.LogState;
import dev.millrace.log.util.DiskTask;
import dev.millrace.log.util.SerialExecutor;
import dev.millrace.log.wal.FencedLog;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Workers;
import io.vertx.core.Future;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A log's fencing token: an empty file whose number the log's entries in the write-ahead log carry.
 * Replay applies them only while that file exists, so deleting it voids them all. The log may use
 * the write-ahead log only while it has a durable token.
 */
public final class WalFence {
  private final LogState log;
  private final PartitionId partition;
  private final SerialExecutor executor;
  private final Workers workers;
  private final LogFlusher flusher;
  private @Nullable FencedLog id;

  /** No entry with the token is for a segment before the one with this base offset. */
  private long firstSegmentBase;

  private boolean creating;

  public WalFence(
      LogState log,
      PartitionId partition,
      SerialExecutor executor,
      Workers workers,
      LogFlusher flusher) {
    this.log = log;
    this.partition = partition;
    this.executor = executor;
    this.workers = workers;
    this.flusher = flusher;
  }

  /**
   * Voids the entries for the segments below this offset, which are about to be cut or replaced.
   * Replay would otherwise write their old bytes back. Only a task of the log's executor may call
   * this. Appends wait for flushes until there is a new token.
   */
  public Future<Void> voidEntriesBelow(long offset) {
    FencedLog ending = id;
    if (ending == null || offset <= firstSegmentBase) {
      return Future.succeededFuture();
    }
    id = null;
    DiskTask deleteToken =
        () -> {
          log.folder().deleteFencingToken(ending.token());
          log.folder().sync();
        };
    return flusher
        .flushNow(SnapshotPolicy.IF_DUE)
        .compose(flushed -> DiskTask.run(workers, deleteToken))
        .onFailure(log.status()::takeOffline);
  }

  /** The folder is being emptied, which takes the token with it. */
  public void onRestart() {
    id = null;
  }

  /** What the log's entries carry. Null while it has no token. */
  @Nullable FencedLog id() {
    return id;
  }

  /** Creates a token in the background, after the flushes that are queued. */
  void create(LongSupplier tokens) {
    if (!creating) {
      creating = true;
      executor.submit(() -> createNow(tokens.getAsLong())).onComplete(unused -> creating = false);
    }
  }

  /** Replay needs the checkpoint, whose name is synced along with the token's. */
  private Future<Void> createNow(long token) {
    if (!log.status().isWritable() || !flusher.hasCheckpoint()) {
      return Future.succeededFuture();
    }
    return DiskTask.run(workers, () -> log.folder().createFencingToken(token))
        .andThen(
            created -> {
              if (created.succeeded()) {
                id = new FencedLog(partition, token);
                firstSegmentBase = log.activeSegment().baseOffset();
              } else if (!LogFlusher.couldNotOpen(created.cause())) {
                log.status().takeOffline(created.cause());
              }
            });
  }
}
