package dev.millrace.client.internal;

import dev.millrace.client.Gap;
import dev.millrace.client.Position;
import dev.millrace.client.Role;
import dev.millrace.client.StoredRecord;
import dev.millrace.client.Subscription;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import java.util.Collections;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The side of a subscription that its user sees. It calls every handler on one context. */
final class RecordStream implements Subscription {
  private static final Logger LOG = LoggerFactory.getLogger(RecordStream.class);

  /** After so many, the context's other work gets a turn. */
  private static final int STEPS_PER_TURN = 100;

  private record Standing(Role role, Set<Integer> partitions) {}

  private final Vertx vertx;
  private final Context context;
  private final String topic;
  private final Inbox inbox;
  private final Reader reader;
  private final AtomicBoolean scheduled = new AtomicBoolean();
  private final AtomicBoolean endTold = new AtomicBoolean();
  private volatile @Nullable Handler<StoredRecord> handler;
  private volatile @Nullable Handler<Throwable> exceptionHandler;
  private volatile @Nullable Handler<Void> endHandler;
  private volatile @Nullable Handler<Role> roleHandler;
  private volatile @Nullable Handler<Gap> gapHandler;
  private volatile @Nullable Function<Set<Integer>, Future<?>> revokeHandler;
  private volatile Standing standing = new Standing(Role.JOINING, Set.of());
  private volatile @Nullable Standing told;
  private volatile @Nullable Throwable failure;

  RecordStream(Vertx vertx, String topic, Inbox inbox, Reader reader) {
    this.vertx = vertx;
    this.topic = topic;
    this.inbox = inbox;
    this.reader = reader;
    context = vertx.getOrCreateContext();
  }

  @Override
  public Subscription handler(@Nullable Handler<StoredRecord> handler) {
    this.handler = handler;
    return deliverSoon();
  }

  @Override
  public Subscription exceptionHandler(@Nullable Handler<Throwable> handler) {
    exceptionHandler = handler;
    return deliverSoon();
  }

  @Override
  public Subscription endHandler(@Nullable Handler<Void> handler) {
    endHandler = handler;
    return deliverSoon();
  }

  @Override
  public Subscription roleHandler(@Nullable Handler<Role> handler) {
    roleHandler = handler;
    told = null;
    return deliverSoon();
  }

  @Override
  public Subscription revokeHandler(@Nullable Function<Set<Integer>, Future<?>> handler) {
    revokeHandler = handler;
    return this;
  }

  @Override
  public Subscription gapHandler(@Nullable Handler<Gap> handler) {
    gapHandler = handler;
    return this;
  }

  @Override
  public Subscription pause() {
    inbox.pause();
    return this;
  }

  @Override
  public Subscription resume() {
    return fetch(Long.MAX_VALUE);
  }

  @Override
  public Subscription fetch(long amount) {
    if (amount < 0) {
      throw new IllegalArgumentException("The amount may not be negative: " + amount);
    }
    inbox.demand(amount);
    return deliverSoon();
  }

  @Override
  public Role role() {
    return standing.role();
  }

  @Override
  public Set<Integer> partitions() {
    return standing.partitions();
  }

  @Override
  public Map<Integer, Long> offsets() {
    return Collections.unmodifiableMap(inbox.processed());
  }

  @Override
  public Future<Void> commit() {
    return Callers.answer(vertx, reader.commit(inbox.handedOut()));
  }

  @Override
  public Future<Void> commit(StoredRecord record) {
    if (!record.topic().equals(topic)) {
      throw new IllegalArgumentException(record + " is not a record of '" + topic + "'");
    }
    return Callers.answer(vertx, reader.commit(Map.of(record.partition(), record.offset() + 1)));
  }

  @Override
  public Future<Void> seek(Position position) {
    Objects.requireNonNull(position, "position");
    inbox.hold();
    return Callers.answer(vertx, reader.seek(position))
        .andThen(
            done -> {
              inbox.release();
              deliverSoon();
            });
  }

  @Override
  public Future<Void> close() {
    reader.stop();
    return Callers.answer(vertx, reader.ended());
  }

  Subscription deliverSoon() {
    if (scheduled.compareAndSet(false, true)) {
      later(this::deliver);
    }
    return this;
  }

  void stand(Role role, Set<Integer> partitions) {
    standing = new Standing(role, Collections.unmodifiableSet(new TreeSet<>(partitions)));
    deliverSoon();
  }

  void end(@Nullable Throwable cause) {
    failure = cause;
    if (cause != null && exceptionHandler == null) {
      LOG.error("The subscription to '{}' failed", topic, cause);
    }
    stand(Role.LEFT, Set.of());
  }

  /** Completes once the user has had the last word on these partitions. */
  CompletableFuture<?> revoke(Set<Integer> partitions) {
    var onRevoke = revokeHandler;
    var done = new CompletableFuture<Boolean>();
    Runnable ask =
        () ->
            Future.succeededFuture(Set.copyOf(partitions))
                .compose(all -> Objects.requireNonNull(onRevoke).apply(all))
                .onFailure(e -> LOG.warn("The revoke handler for '{}' failed", topic, e))
                .onComplete(unused -> done.complete(true));
    if (onRevoke == null || !later(ask)) {
      done.complete(false);
    }
    return done;
  }

  private void deliver() {
    scheduled.set(false);
    try {
      for (int steps = 0; steps < STEPS_PER_TURN; steps++) {
        tellRole();
        if (!deliverOne()) {
          reader.nudge();
          tellEnd();
          return;
        }
      }
      reader.nudge();
    } catch (RuntimeException | Error e) {
      if (role() == Role.LEFT) {
        LOG.error("A handler of the subscription to '{}' failed", topic, e);
      }
      reader.fail(e);
    }
    deliverSoon();
  }

  private boolean deliverOne() {
    Handler<StoredRecord> onRecord = handler;
    Inbox.Step step = onRecord == null ? null : inbox.take();
    if (onRecord == null || step == null) {
      return false;
    }
    Handler<Gap> onGap = gapHandler;
    try {
      if (step.record() != null) {
        onRecord.handle(step.record());
      } else if (step.gap() != null && onGap != null) {
        onGap.handle(step.gap());
      } else if (step.gap() != null) {
        LOG.warn("Records of '{}' were deleted before they were read: {}", topic, step.gap());
      }
    } catch (Throwable e) {
      // In this order, so that the reader never finds itself stopped without a cause.
      reader.fail(e);
      inbox.handled(false);
      return false;
    }
    inbox.handled(true);
    return true;
  }

  private void tellRole() {
    Standing now = standing;
    Handler<Role> onRole = roleHandler;
    if (onRole != null && !now.equals(told)) {
      told = now;
      onRole.handle(now.role());
    }
  }

  @SuppressWarnings("NullAway") // A Void is null.
  private void tellEnd() {
    if (role() != Role.LEFT) {
      return;
    }
    tellRole();
    Handler<Throwable> onFailure = exceptionHandler;
    Handler<Void> onEnd = endHandler;
    if (failure != null && onFailure != null && !endTold.getAndSet(true)) {
      onFailure.handle(failure);
    } else if (failure == null && onEnd != null && !endTold.getAndSet(true)) {
      onEnd.handle(null);
    }
  }

  private boolean later(Runnable task) {
    try {
      context.runOnContext(unused -> task.run());
      return true;
    } catch (RejectedExecutionException vertxIsClosed) {
      reader.stop();
      return false;
    }
  }
}
