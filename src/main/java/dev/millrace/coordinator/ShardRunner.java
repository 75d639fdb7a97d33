package dev.millrace.coordinator;

import dev.millrace.bus.Loop;
import dev.millrace.model.Backoff;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayDeque;
import java.util.Objects;
import java.util.Queue;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Loads and runs a {@link CoordinatorShard} on one partition of the log, for as long as this node
 * leads that partition. After a failed write the shard is ahead of the log, so it is unloaded, and
 * loaded again with backoff.
 */
public final class ShardRunner<E, M extends CoordinatorShard<E>> {
  private static final Logger LOG = LoggerFactory.getLogger(ShardRunner.class);
  private static final long MAX_QUEUED_MS = 3_000;
  private static final int MAX_QUEUED = 10_000;
  private static final int OFFSET_BITS = 38;
  private static final Backoff WRITE_BACKOFF = new Backoff(50, 2_000);
  private static final Backoff LOAD_BACKOFF = new Backoff(50, 30_000);

  private record QueuedRequest(long sinceMs, Runnable retry, Promise<?> promise) {}

  private final Loop loop;
  private final CoordinatorSpec<E, M> spec;
  private final TickScheduler ticker;
  private final Queue<QueuedRequest> queued = new ArrayDeque<>();
  private @Nullable CoordinatorLog log;
  private @Nullable ActiveContext context;
  private Future<Void> lastWrite = Future.succeededFuture();
  private @Nullable BrokerException lastError;
  private long reloadDelayMs = LOAD_BACKOFF.initialMs();
  private long reloadAtMs;

  ShardRunner(Loop loop, CoordinatorSpec<E, M> spec, TickScheduler ticker) {
    this.loop = loop;
    this.spec = spec;
    this.ticker = ticker;
  }

  boolean isLeader() {
    return log != null;
  }

  /** Called on every metadata change. {@code leaderLog} is null while another node leads. */
  void onLeadership(@Nullable CoordinatorLog leaderLog) {
    if (Objects.equals(leaderLog, log)) {
      notifyShard(CoordinatorShard::onTopicsChanged);
      return;
    }
    unload(notCoordinator());
    log = leaderLog;
    lastError = null;
    reloadAtMs = 0;
    tick();
    retryQueued();
  }

  void tick() {
    long nowMs = spec.clock().monotonicMs();
    if (log != null && context == null && lastWrite.isComplete() && nowMs >= reloadAtMs) {
      load(log);
    }
    while (!queued.isEmpty() && nowMs - queued.element().sinceMs() > MAX_QUEUED_MS) {
      queued.remove().promise().fail(notReady());
    }
    notifyShard(CoordinatorShard::tick);
    scheduleTick();
  }

  /** Call this after anything that may have changed the next deadline. */
  private void scheduleTick() {
    if (!queued.isEmpty()) {
      ticker.wakeFor(queued.element().sinceMs() + MAX_QUEUED_MS);
    }
    if (context == null && log != null) {
      ticker.wakeFor(reloadAtMs);
    } else if (context != null && context.serving) {
      ticker.wakeFor(context.shard.nextDueMs());
    }
  }

  /** Delivers an event to the shard, behind any requests that are still queued. */
  public void notifyInOrder(Consumer<M> event) {
    if (queued.isEmpty()) {
      notifyShard(event);
    } else if (queued.size() < MAX_QUEUED) {
      queued.add(
          new QueuedRequest(
              spec.clock().monotonicMs(), () -> notifyShard(event), Promise.promise()));
    }
  }

  /**
   * Delivers an event that needs no response. An event during a load is dropped: it is of no use
   * after the load.
   */
  private void notifyShard(Consumer<M> event) {
    if (context != null && context.serving) {
      context.run(event);
    }
  }

  /**
   * Runs a request on the shard. While the shard is loading, the request is queued for a short
   * time.
   */
  public <R> Future<R> submit(BiConsumer<M, Responder<R>> operation) {
    Promise<R> promise = Promise.promise();
    dispatch(operation, promise, spec.clock().monotonicMs());
    return promise.future();
  }

  private <R> void dispatch(
      BiConsumer<M, Responder<R>> operation, Promise<R> promise, long sinceMs) {
    if (log == null) {
      promise.fail(notCoordinator());
    } else if (context != null && context.serving) {
      context.handle(operation, promise);
    } else if (queued.size() < MAX_QUEUED) {
      queued.add(new QueuedRequest(sinceMs, () -> dispatch(operation, promise, sinceMs), promise));
      scheduleTick();
    } else {
      promise.fail(notReady());
    }
  }

  private void load(CoordinatorLog from) {
    var loading = new ActiveContext(from);
    context = loading;
    from.replay(spec.serde(), loading.shard, loading::isCurrent)
        .onFailure(cause -> loading.fail(cause, LOAD_BACKOFF))
        .onSuccess(
            endOffset -> {
              loading.endOffset = endOffset;
              loading.serving = true;
              loading.run(CoordinatorShard::onLoaded);
              retryQueued();
            });
  }

  private void retryQueued() {
    for (int left = queued.size(); left > 0; left--) {
      queued.remove().retry().run();
    }
  }

  private void unload(BrokerException error) {
    ActiveContext ended = context;
    context = null;
    if (ended != null) {
      ended.quota.clear();
      lastWrite = ended.deferred.close(error);
    }
  }

  private BrokerException notReady() {
    return lastError != null
        ? lastError
        : new BrokerException(
            ErrorCode.COORDINATOR_LOAD_IN_PROGRESS,
            "The " + spec.entityName() + " are being loaded; try again");
  }

  private BrokerException notCoordinator() {
    return new BrokerException(
        ErrorCode.NOT_COORDINATOR, "This node no longer coordinates these " + spec.entityName());
  }

  private final class ActiveContext implements CoordinatorContext<E, M> {
    final CoordinatorLog source;
    final MemoryQuota quota = spec.quota().child();
    final DeferredResponses deferred;
    final M shard;
    long endOffset;
    boolean serving;

    ActiveContext(CoordinatorLog source) {
      this.source = source;
      deferred = new DeferredResponses(loop, source, cause -> fail(cause, WRITE_BACKOFF));
      shard = spec.shardFactory().apply(this);
    }

    @Override
    public void append(E record) {
      deferred.append(spec.serde().encode(record, loop.nowMs()));
      endOffset++;
    }

    /**
     * Includes the epoch, because an unclean election can lose a log's end, whose offsets a later
     * epoch reuses.
     */
    @Override
    public long position() {
      return ((long) source.epoch() << OFFSET_BITS) + endOffset;
    }

    @Override
    public int epoch() {
      return source.epoch();
    }

    @Override
    public void whenCommitted(Runnable task) {
      deferred.whenCommitted(task);
    }

    @Override
    public MemoryQuota quota() {
      return quota;
    }

    @Override
    public boolean isCurrent() {
      return equals(context);
    }

    <R> void handle(BiConsumer<M, Responder<R>> operation, Promise<R> promise) {
      if (deferred.isFull()) {
        promise.fail(
            new BrokerException(
                ErrorCode.COORDINATOR_NOT_AVAILABLE, "The coordinator is overloaded"));
        return;
      }
      Responder<R> responder = deferred.responderFor(promise);
      run(
          loaded -> {
            try {
              operation.accept(loaded, responder);
            } catch (BrokerException rejected) {
              responder.fail(rejected);
            }
          });
    }

    @Override
    public void run(Consumer<M> event) {
      try {
        if (isCurrent()) {
          event.accept(shard);
          scheduleTick();
        }
      } catch (RuntimeException bug) {
        // The shard may have stopped halfway through a change, which must not reach the log.
        fail(bug, WRITE_BACKOFF);
      }
    }

    void fail(Throwable cause, Backoff backoff) {
      if (!isCurrent()) {
        return;
      }
      String message =
          "The %s in %s are unavailable: %s"
              .formatted(spec.entityName(), source, BrokerException.of(cause).getMessage());
      if (deferred.hasCommitted() || lastError == null || !lastError.getMessage().equals(message)) {
        LOG.error("{}", message);
      }
      reloadDelayMs = backoff.nextDelayMs(deferred.hasCommitted() ? 0 : reloadDelayMs);
      reloadAtMs = spec.clock().monotonicMs() + reloadDelayMs;
      lastError = new BrokerException(ErrorCode.COORDINATOR_NOT_AVAILABLE, message);
      unload(lastError);
      scheduleTick();
    }
  }
}
