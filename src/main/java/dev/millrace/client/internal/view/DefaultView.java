package dev.millrace.client.internal.view;

import dev.millrace.client.MillraceException;
import dev.millrace.client.StoredRecord;
import dev.millrace.client.View;
import dev.millrace.client.ViewOptions;
import dev.millrace.client.internal.common.ClientErrors;
import dev.millrace.client.internal.common.VertxFutures;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A view's rows, and the thread that fills them. The thread reads one update ahead of the context,
 * which applies it.
 */
final class DefaultView implements View, Runnable {
  private static final Logger LOG = LoggerFactory.getLogger(DefaultView.class);

  private final Vertx vertx;
  private final Context context;
  private final ViewPoller reader;
  private final String topic;
  private final int maxRows;
  private final Duration timeout;

  private final Map<Buffer, StoredRecord> rows = new ConcurrentHashMap<>();
  private final Semaphore turn = new Semaphore(1);
  private final CompletableFuture<View> ready = new CompletableFuture<>();
  private final CompletableFuture<Void> ended = new CompletableFuture<>();

  /** Completes as soon as the view is over: with the cause, if it has failed. */
  private final CompletableFuture<Optional<Throwable>> outcome = new CompletableFuture<>();

  private volatile boolean isLive;
  private volatile long unevaluated;
  private volatile @Nullable Handler<Throwable> exceptionHandler;

  // These are used on the context only.
  private @Nullable Handler<Change> changeHandler;
  private boolean failureNotified;

  /** After a reset, the new snapshot so far. The old rows stay until it is complete. */
  private @Nullable Map<Buffer, StoredRecord> replacement;

  /** Call it on the opener's thread. */
  DefaultView(Vertx vertx, Connector connector, String topic, ViewOptions options) {
    this.vertx = vertx;
    this.topic = topic;
    context = vertx.getOrCreateContext();
    reader = new ViewPoller(connector, topic, options.getFilter(), true);
    maxRows = options.getMaxRows();
    timeout = connector.timeout();
  }

  CompletableFuture<View> ready() {
    return ready;
  }

  /** Completes once the thread has disconnected. It never fails. */
  CompletableFuture<Void> ended() {
    return ended;
  }

  @Override
  public Map<Buffer, StoredRecord> asMap() {
    return Collections.unmodifiableMap(rows);
  }

  @Override
  public boolean isLive() {
    return isLive && !outcome.isDone();
  }

  @Override
  public long unevaluated() {
    return unevaluated;
  }

  @Override
  public View changeHandler(@Nullable Handler<Change> handler) {
    onContext(
        () -> {
          changeHandler = handler;
          rows.forEach((key, row) -> notifyChange(key, null, row));
        });
    return this;
  }

  @Override
  public View exceptionHandler(@Nullable Handler<Throwable> handler) {
    exceptionHandler = handler;
    onContext(this::notifyFailure);
    return this;
  }

  @Override
  public Future<Void> close() {
    stop(null);
    return VertxFutures.onCallerContext(vertx, ended);
  }

  void stop(@Nullable Throwable cause) {
    if (!outcome.complete(Optional.ofNullable(cause))) {
      return;
    }
    reader.cancel();
    turn.release();
    boolean wasReady =
        !ready.completeExceptionally(cause == null ? ClientErrors.closed("client") : cause);
    if (cause != null && wasReady) {
      if (exceptionHandler == null) {
        LOG.error("The view of '{}' failed", topic, cause);
      }
      onContext(this::notifyFailure);
    }
  }

  @Override
  public void run() {
    try (reader) {
      long servedNanos = System.nanoTime();
      while (!outcome.isDone()) {
        ViewPoller.Update update = reader.poll();
        if (update.outage() == null) {
          servedNanos = System.nanoTime();
        } else if (!ready.isDone() && System.nanoTime() - servedNanos > timeout.toNanos()) {
          throw update.outage();
        }
        turn.acquireUninterruptibly();
        onContext(
            () -> {
              apply(update);
              turn.release();
            });
      }
    } catch (RuntimeException | Error e) {
      stop(ClientErrors.translate(e));
    } finally {
      ended.complete(null);
    }
  }

  private void apply(ViewPoller.Update update) {
    if (outcome.isDone()) {
      return;
    }
    if (update.isReset()) {
      replacement = new HashMap<>();
    }
    for (ViewRecord record : update.records()) {
      Buffer key = record.key();
      if (key != null) {
        put(key, record.hasValue() ? record : null);
      }
    }
    Map<Buffer, StoredRecord> complete = update.isCaughtUp() ? replacement : null;
    if (complete != null) {
      replacement = null;
      rows.keySet().stream()
          .filter(key -> !complete.containsKey(key))
          .forEach(key -> put(key, null));
      complete.forEach(this::put);
    }
    unevaluated = update.unevaluated();
    isLive = update.isCaughtUp();
    if (isLive) {
      ready.complete(this);
    }
  }

  private void put(Buffer key, @Nullable StoredRecord row) {
    Map<Buffer, StoredRecord> target = replacement == null ? rows : replacement;
    StoredRecord before = row == null ? target.remove(key) : target.put(key, row);
    if (target.size() > maxRows) {
      throw new MillraceException(
          MillraceException.Code.TOO_LARGE,
          "The view of '%s' has more than %d rows; narrow its filter, or raise maxRows"
              .formatted(topic, maxRows));
    }
    if (replacement == null && changeHandler != null && !isSame(before, row)) {
      notifyChange(key, before, row);
    }
  }

  private static boolean isSame(@Nullable StoredRecord one, @Nullable StoredRecord other) {
    return (one == null || other == null)
        ? one == null && other == null
        : one.id().equals(other.id()) && Objects.equals(one.value(), other.value());
  }

  private void notifyChange(
      Buffer key, @Nullable StoredRecord before, @Nullable StoredRecord after) {
    if (changeHandler != null && !outcome.isDone()) {
      changeHandler.handle(new Change(key.copy(), before, after));
    }
  }

  private void notifyFailure() {
    Throwable failure = outcome.getNow(Optional.empty()).orElse(null);
    Handler<Throwable> handler = exceptionHandler;
    if (failure != null && handler != null && !failureNotified) {
      failureNotified = true;
      handler.handle(failure);
    }
  }

  private void onContext(Runnable task) {
    try {
      context.runOnContext(
          unused -> {
            try {
              task.run();
            } catch (RuntimeException | Error e) {
              stop(e);
            }
          });
    } catch (RejectedExecutionException vertxIsClosed) {
      stop(null);
    }
  }
}
