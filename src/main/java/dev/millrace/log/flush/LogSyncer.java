package dev.millrace.log.flush;

import dev.millrace.log.format.RecoveryPoint;
import dev.millrace.log.state.LogState;
import dev.millrace.log.util.SerialExecutor;
import dev.millrace.log.wal.FencedLog;
import dev.millrace.log.wal.WalClient;
import dev.millrace.log.wal.WalWaiter;
import dev.millrace.log.wal.WriteAheadLog;
import dev.millrace.record.Batch;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Makes appends durable as soon as they are written, unless the log's settings exempt them, and
 * knows how far the log may be acknowledged. A small append goes through the write-ahead log, and
 * any other waits for a flush.
 *
 * <p>A transaction's batches are never exempt, or a power cut could leave the transaction partial
 * or open.
 */
public final class LogSyncer implements WalClient {
  private final LogState log;
  private final SerialExecutor executor;
  private final LogFlusher flusher;
  private final WalFence fence;
  private final WriteAheadLog wal;
  private Runnable listener = () -> {};

  /**
   * The writes up to this one must be durable before they are acknowledged. A sync is under way.
   */
  private long requiredWrites;

  /** Where the log ended before the first write that still waits. */
  private long exemptEndOffset;

  /** The write-ahead log has been told that the writes up to this one are durable. */
  private long confirmedWrites;

  private @Nullable Future<Void> awaitedFlush;

  public LogSyncer(
      LogState log,
      SerialExecutor executor,
      LogFlusher flusher,
      WalFence fence,
      WriteAheadLog wal) {
    this.log = log;
    this.executor = executor;
    this.flusher = flusher;
    this.fence = fence;
    this.wal = wal;
  }

  public void setListener(Runnable onSynced) {
    listener = onSynced;
  }

  /** Only truncation moves it back. */
  public long durableEndOffset() {
    return isWaiting() ? Math.max(exemptEndOffset, log.durableOffset()) : log.endOffset();
  }

  /** Call after the batches have been appended, from this point on. */
  public void onAppended(RecoveryPoint from, List<ByteBuf> batches, long flushMessages) {
    if (!isDue(flushMessages) && !hasTransactional(batches)) {
      return;
    }
    // A write that was exempt, or that failed, has nothing under way to make it durable.
    boolean followsAGap = Math.max(requiredWrites, log.durableWrites()) < log.writes() - 1;
    require(from.offset());
    RecoveryPoint end = log.endPoint();
    // Replay creates no files, so a segment's first append needs the flush that syncs its name.
    boolean suitsWal =
        !followsAGap && from.position() > 0 && wal.hasRoomFor(end.position() - from.position());
    FencedLog id = fence.id();
    if (suitsWal && id != null && !flusher.hasQueued()) {
      wal.append(new WalWaiter(this, log.writes(), end), id, from, batches);
      return;
    }
    flush();
    if (suitsWal && id == null) {
      fence.create(wal::newToken);
    }
  }

  /** Syncs what earlier settings exempted, and these do not. */
  public void onConfigured(long flushMessages) {
    if (log.status().isWritable() && requiredWrites < log.writes() && isDue(flushMessages)) {
      require(log.endOffset());
      flush();
    }
  }

  /** Syncs what recovery found past the recovery point, which counts only from then on. */
  public Future<Void> syncRecovered() {
    require(log.startOffset());
    return flusher.flush().onFailure(log.status()::takeOffline).otherwiseEmpty();
  }

  @Override
  public void onLogged(long write, RecoveryPoint end) {
    log.completeLoggedWrite(write, end);
    onSynced();
  }

  @Override
  public void onNotLogged() {
    flush();
    listener.run(); // Another flush may have covered the write already.
  }

  /** Waits for the executor, because emptying or deleting the log counts only once it is done. */
  @Override
  public Future<Void> flushUpTo(long write) {
    return executor
        .idle()
        .compose(
            unused ->
                log.status().isDeleted() || log.flushedWrites() >= write
                    ? Future.succeededFuture()
                    : flusher.flush());
  }

  private boolean isDue(long flushMessages) {
    return log.endOffset() - log.durableOffset() >= flushMessages;
  }

  private static boolean hasTransactional(List<ByteBuf> batches) {
    for (int i = 0; i < batches.size(); i++) {
      if (Batch.of(batches.get(i)).isTransactional()) {
        return true;
      }
    }
    return false;
  }

  private boolean isWaiting() {
    return log.durableWrites() < requiredWrites;
  }

  private void require(long exemptBelow) {
    if (!isWaiting()) {
      exemptEndOffset = exemptBelow;
    }
    requiredWrites = log.writes();
  }

  private void flush() {
    Future<Void> flush = flusher.flush();
    if (!flush.succeeded() && !flush.equals(awaitedFlush)) {
      awaitedFlush = flush;
      flush.onFailure(log.status()::takeOffline).onComplete(unused -> onSynced());
    }
  }

  private void onSynced() {
    FencedLog id = fence.id();
    if (id != null && log.durableWrites() > Math.max(confirmedWrites, log.flushedWrites())) {
      confirmedWrites = log.durableWrites();
      wal.confirm(id, log.durablePoint());
    }
    listener.run();
  }
}
