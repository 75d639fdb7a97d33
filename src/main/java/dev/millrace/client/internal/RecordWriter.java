package dev.millrace.client.internal;

import dev.millrace.client.NewRecord;
import dev.millrace.client.Place;
import dev.millrace.client.internal.common.ClientErrors;
import dev.millrace.client.internal.common.VertxFutures;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.streams.WriteStream;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Sends to one topic, and says when its source should wait. */
final class RecordWriter implements WriteStream<NewRecord> {
  private static final long MAX_BYTES = 8 << 20;

  private final Vertx vertx;
  private final AsyncProducer producer;
  private final String topic;
  private final CompletableFuture<Void> drained = new CompletableFuture<>();
  private int maxRecords = 10_000;
  private int records;
  private long bytes;
  private boolean drainPending;
  private boolean ended;
  private @Nullable Throwable firstFailure;
  private @Nullable Handler<Void> drainHandler;
  private @Nullable Handler<Throwable> exceptionHandler;

  RecordWriter(Vertx vertx, AsyncProducer producer, String topic) {
    this.vertx = vertx;
    this.producer = producer;
    this.topic = topic;
  }

  @Override
  public synchronized Future<Void> write(NewRecord record) {
    if (ended) {
      return VertxFutures.onCallerContext(
          vertx, CompletableFuture.failedFuture(ClientErrors.closed("writer")));
    }
    long size = AsyncProducer.bytes(record);
    Future<Place> sent = VertxFutures.onCallerContext(vertx, producer.send(topic, record));
    records++;
    bytes += size;
    sent.onComplete(result -> onSendComplete(size, result.cause()));
    return sent.mapEmpty();
  }

  @Override
  public synchronized Future<Void> end() {
    ended = true;
    finishIfDone();
    return VertxFutures.onCallerContext(vertx, drained);
  }

  @Override
  public synchronized boolean writeQueueFull() {
    boolean full =
        records >= maxRecords || bytes >= MAX_BYTES || (records > 0 && producer.isHalfFull());
    drainPending |= full;
    return full;
  }

  @Override
  public synchronized WriteStream<NewRecord> setWriteQueueMaxSize(int records) {
    if (records < 1) {
      throw new IllegalArgumentException("The queue must hold 1 record or more, not " + records);
    }
    maxRecords = records;
    return this;
  }

  @Override
  public synchronized WriteStream<NewRecord> drainHandler(@Nullable Handler<Void> handler) {
    drainHandler = handler;
    // Another thread may have drained the queue since the caller found it full.
    vertx.runOnContext(unused -> notifyIfDrained());
    return this;
  }

  @Override
  public synchronized WriteStream<NewRecord> exceptionHandler(
      @Nullable Handler<Throwable> handler) {
    exceptionHandler = handler;
    return this;
  }

  private void onSendComplete(long size, @Nullable Throwable failure) {
    Handler<Throwable> onFailure;
    synchronized (this) {
      records--;
      bytes -= size;
      firstFailure = firstFailure == null ? failure : firstFailure;
      onFailure = exceptionHandler;
    }
    try {
      if (failure != null && onFailure != null) {
        onFailure.handle(failure);
      }
      notifyIfDrained();
    } finally {
      finishIfDone();
    }
  }

  @SuppressWarnings("NullAway") // A Void is null.
  private void notifyIfDrained() {
    Handler<Void> handler;
    synchronized (this) {
      boolean hasRoom =
          records <= maxRecords / 2
              && bytes <= MAX_BYTES / 2
              && (records == 0 || !producer.isHalfFull());
      handler = drainPending && hasRoom && !ended ? drainHandler : null;
      drainPending &= handler == null;
    }
    if (handler != null) {
      handler.handle(null);
    }
  }

  private void finishIfDone() {
    Throwable failure;
    synchronized (this) {
      if (!ended || records > 0) {
        return;
      }
      failure = firstFailure;
    }
    if (failure == null) {
      drained.complete(null);
    } else {
      drained.completeExceptionally(failure);
    }
  }
}
