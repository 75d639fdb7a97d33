package dev.millrace.log.flush;

import dev.millrace.log.state.LogState;
import io.vertx.core.Future;
import org.jspecify.annotations.Nullable;

/**
 * Makes appends durable as soon as they are written, unless the log's settings exempt them, and
 * knows how far the log may be acknowledged. A transaction's batches are never exempt, or a power
 * cut could leave the transaction partial or open.
 */
public final class LogSyncer {
  private final LogState log;
  private final LogFlusher flusher;
  private Runnable listener = () -> {};

  /** The writes up to this one must be durable before they are acknowledged. */
  private long requiredWrites;

  /** Where the log ended before the first write that still waits. */
  private long exemptEndOffset;

  private @Nullable Future<Void> awaitedFlush;

  public LogSyncer(LogState log, LogFlusher flusher) {
    this.log = log;
    this.flusher = flusher;
    requiredWrites = log.writes();
  }

  public void setListener(Runnable onSynced) {
    listener = onSynced;
  }

  /** Only truncation moves it back. */
  public long durableEndOffset() {
    return isWaiting() ? Math.max(exemptEndOffset, log.durableOffset()) : log.endOffset();
  }

  /** Call after an append, with where the log ended before it. */
  public void onAppended(long endOffsetBefore, boolean isTransactional, long flushMessages) {
    if (isTransactional || isDue(flushMessages)) {
      require(endOffsetBefore);
      flush();
    }
  }

  /** Syncs what recovery found, and what earlier settings exempted and these do not. */
  public void onConfigured(long flushMessages) {
    if (log.status().isWritable() && (isWaiting() || isDue(flushMessages))) {
      require(log.endOffset());
      flush();
    }
  }

  private boolean isDue(long flushMessages) {
    return log.endOffset() - log.durableOffset() >= flushMessages;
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
      flush.onFailure(log.status()::takeOffline).onComplete(unused -> listener.run());
    }
  }
}
