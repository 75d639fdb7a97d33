package dev.millrace.client.internal;

import dev.millrace.client.Gap;
import dev.millrace.client.Position;
import dev.millrace.client.Role;
import dev.millrace.client.StoredRecord;
import dev.millrace.client.Subscription;
import dev.millrace.client.internal.common.VertxFutures;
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
final class DefaultSubscription implements Subscription {
  private static final Logger LOG = LoggerFactory.getLogger(DefaultSubscription.class);

  /** After this many steps, the context's other work gets a turn. */
  private static final int STEPS_PER_TURN = 100;

  private record RoleState(Role role, Set<Integer> partitions) {}

  private final Vertx vertx;
  private final Context context;
  private final String topic;
  private final RecordBuffer buffer;
  private final SubscriptionPoller poller;
  private final AtomicBoolean scheduled = new AtomicBoolean();
  private final AtomicBoolean endNotified = new AtomicBoolean();
  private volatile @Nullable Handler<StoredRecord> handler;
  private volatile @Nullable Handler<Throwable> exceptionHandler;
  private volatile @Nullable Handler<Void> endHandler;
  private volatile @Nullable Handler<Role> roleHandler;
  private volatile @Nullable Handler<Gap> gapHandler;
  private volatile @Nullable Function<Set<Integer>, Future<?>> revokeHandler;
  private volatile RoleState state = new RoleState(Role.JOINING, Set.of());
  private volatile @Nullable RoleState notifiedState;
  private volatile @Nullable Throwable failure;

  DefaultSubscription(Vertx vertx, String topic, RecordBuffer buffer, SubscriptionPoller poller) {
    this.vertx = vertx;
    this.topic = topic;
    this.buffer = buffer;
    this.poller = poller;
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
    notifiedState = null;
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
    buffer.pause();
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
    buffer.demand(amount);
    return deliverSoon();
  }

  @Override
  public Role role() {
    return state.role();
  }

  @Override
  public Set<Integer> partitions() {
    return state.partitions();
  }

  @Override
  public Map<Integer, Long> offsets() {
    return Collections.unmodifiableMap(buffer.processed());
  }

  @Override
  public Future<Void> commit() {
    return VertxFutures.onCallerContext(vertx, poller.commit(buffer.delivered()));
  }

  @Override
  public Future<Void> commit(StoredRecord record) {
    if (!record.topic().equals(topic)) {
      throw new IllegalArgumentException(record + " is not a record of '" + topic + "'");
    }
    return VertxFutures.onCallerContext(
        vertx, poller.commit(Map.of(record.partition(), record.offset() + 1)));
  }

  @Override
  public Future<Void> seek(Position position) {
    Objects.requireNonNull(position, "position");
    buffer.suspend();
    return VertxFutures.onCallerContext(vertx, poller.seek(position))
        .andThen(
            done -> {
              buffer.unsuspend();
              deliverSoon();
            });
  }

  @Override
  public Future<Void> close() {
    poller.stop();
    return VertxFutures.onCallerContext(vertx, poller.ended());
  }

  Subscription deliverSoon() {
    if (scheduled.compareAndSet(false, true)) {
      runOnContext(this::deliver);
    }
    return this;
  }

  void setRole(Role role, Set<Integer> partitions) {
    state = new RoleState(role, Collections.unmodifiableSet(new TreeSet<>(partitions)));
    deliverSoon();
  }

  void end(@Nullable Throwable cause) {
    failure = cause;
    if (cause != null && exceptionHandler == null) {
      LOG.error("The subscription to '{}' failed", topic, cause);
    }
    setRole(Role.LEFT, Set.of());
  }

  /** Completes once the user's revoke handler is done with these partitions. */
  CompletableFuture<?> revoke(Set<Integer> partitions) {
    var onRevoke = revokeHandler;
    var done = new CompletableFuture<Boolean>();
    Runnable callHandler =
        () ->
            Future.succeededFuture(Set.copyOf(partitions))
                .compose(all -> Objects.requireNonNull(onRevoke).apply(all))
                .onFailure(e -> LOG.warn("The revoke handler for '{}' failed", topic, e))
                .onComplete(unused -> done.complete(true));
    if (onRevoke == null || !runOnContext(callHandler)) {
      done.complete(false);
    }
    return done;
  }

  private void deliver() {
    scheduled.set(false);
    try {
      for (int steps = 0; steps < STEPS_PER_TURN; steps++) {
        notifyRole();
        if (!deliverOne()) {
          poller.onBufferDrained();
          notifyEnd();
          return;
        }
      }
      poller.onBufferDrained();
    } catch (RuntimeException | Error e) {
      if (role() == Role.LEFT) {
        LOG.error("A handler of the subscription to '{}' failed", topic, e);
      }
      poller.fail(e);
    }
    deliverSoon();
  }

  private boolean deliverOne() {
    Handler<StoredRecord> onRecord = handler;
    RecordBuffer.Step step = onRecord == null ? null : buffer.take();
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
      // In this order, so that the poller never finds itself stopped without a cause.
      poller.fail(e);
      buffer.handled(false);
      return false;
    }
    buffer.handled(true);
    return true;
  }

  private void notifyRole() {
    RoleState now = state;
    Handler<Role> onRole = roleHandler;
    if (onRole != null && !now.equals(notifiedState)) {
      notifiedState = now;
      onRole.handle(now.role());
    }
  }

  @SuppressWarnings("NullAway") // A Void is null.
  private void notifyEnd() {
    if (role() != Role.LEFT) {
      return;
    }
    notifyRole();
    Handler<Throwable> onFailure = exceptionHandler;
    Handler<Void> onEnd = endHandler;
    if (failure != null && onFailure != null && !endNotified.getAndSet(true)) {
      onFailure.handle(failure);
    } else if (failure == null && onEnd != null && !endNotified.getAndSet(true)) {
      onEnd.handle(null);
    }
  }

  private boolean runOnContext(Runnable task) {
    try {
      context.runOnContext(unused -> task.run());
      return true;
    } catch (RejectedExecutionException vertxIsClosed) {
      poller.stop();
      return false;
    }
  }
}
