package dev.millrace.group;

import dev.millrace.bus.Loop;
import dev.millrace.group.api.ConnectionId;
import dev.millrace.group.core.Clock;
import dev.millrace.group.core.Quota;
import dev.millrace.group.core.Reply;
import dev.millrace.group.core.Rules;
import dev.millrace.group.core.World;
import dev.millrace.group.store.Entry;
import dev.millrace.metadata.MetadataView;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayDeque;
import java.util.Objects;
import java.util.Queue;
import java.util.UUID;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a {@link Coordinator} running on one partition of the log, for as long as this node leads
 * it. When a write fails, the coordinator is ahead of the log, so a new one is loaded.
 */
final class Shard {
  private static final Logger LOG = LoggerFactory.getLogger(Shard.class);
  private static final long MAX_WAIT_MS = 3_000;
  private static final int MAX_WAITING = 10_000;
  private static final long FIRST_PAUSE_MS = 50;
  private static final long MAX_PAUSE_AFTER_WRITE_MS = 2_000;
  private static final long MAX_PAUSE_AFTER_LOAD_MS = 30_000;

  /** What all of a node's shards are given. */
  record Shared(Loop loop, MetadataView view, Rules rules, Clock clock, Quota quota) {}

  private record Waiting(long sinceMs, Runnable retry, Promise<?> asker) {}

  private final Shared shared;
  private final Queue<Waiting> waiting = new ArrayDeque<>();
  private @Nullable GroupLog log;
  private @Nullable Tenure tenure;
  private Future<Void> lastWrite = Future.succeededFuture();
  private @Nullable Refusal trouble;
  private long pauseMs = FIRST_PAUSE_MS;
  private long reloadAtMs;

  Shard(Shared shared) {
    this.shared = shared;
  }

  /** Ids are clients' own text, and must not pass for further lines of the log. */
  static String oneLine(String text) {
    return text.replaceAll("\\p{Cntrl}", "?");
  }

  boolean isLed() {
    return log != null;
  }

  /** Null means that another node leads. */
  void follow(@Nullable GroupLog led) {
    if (Objects.equals(led, log)) {
      tell(Coordinator::topicsChanged);
      return;
    }
    retire(notCoordinator());
    log = led;
    trouble = null;
    reloadAtMs = 0;
    tick();
    retryWaiting();
  }

  void tick() {
    long nowMs = shared.clock().steadyMs();
    if (log != null && tenure == null && lastWrite.isComplete() && nowMs >= reloadAtMs) {
      load(log);
    }
    while (!waiting.isEmpty() && nowMs - waiting.element().sinceMs() > MAX_WAIT_MS) {
      waiting.remove().asker().fail(notReady());
    }
    tell(Coordinator::tick);
  }

  /** The news must not overtake a request that came over the connection and is still waiting. */
  void disconnected(ConnectionId connection, boolean byClient) {
    if (waiting.isEmpty()) {
      tell(coordinator -> coordinator.disconnected(connection, byClient));
    } else if (waiting.size() < MAX_WAITING) {
      Runnable retry = () -> tell(coordinator -> coordinator.disconnected(connection, byClient));
      waiting.add(new Waiting(shared.clock().steadyMs(), retry, Promise.promise()));
    }
  }

  /** Passes on an event that has no answer. One that comes during a load is of no use after it. */
  private void tell(Consumer<Coordinator> event) {
    if (tenure != null && tenure.serving) {
      tenure.run(event);
    }
  }

  /** Waits a little for a coordinator that is being loaded. */
  <R> Future<R> ask(BiConsumer<Coordinator, Reply<R>> call) {
    Promise<R> asker = Promise.promise();
    dispatch(call, asker, shared.clock().steadyMs());
    return asker.future();
  }

  private <R> void dispatch(
      BiConsumer<Coordinator, Reply<R>> call, Promise<R> asker, long sinceMs) {
    if (log == null) {
      asker.fail(notCoordinator());
    } else if (tenure != null && tenure.serving) {
      tenure.answer(call, asker);
    } else if (waiting.size() < MAX_WAITING) {
      waiting.add(new Waiting(sinceMs, () -> dispatch(call, asker, sinceMs), asker));
    } else {
      asker.fail(notReady());
    }
  }

  private void load(GroupLog from) {
    var loading = new Tenure(from);
    tenure = loading;
    from.replay(loading.coordinator::load, loading::isCurrent)
        .onFailure(cause -> loading.fail(cause, MAX_PAUSE_AFTER_LOAD_MS))
        .onSuccess(
            unused -> {
              loading.serving = true;
              loading.run(Coordinator::start);
              retryWaiting();
            });
  }

  private void retryWaiting() {
    for (int left = waiting.size(); left > 0; left--) {
      waiting.remove().retry().run();
    }
  }

  private void retire(Refusal why) {
    Tenure ended = tenure;
    tenure = null;
    if (ended != null) {
      ended.quota.clear();
      lastWrite = ended.gate.close(why);
    }
  }

  private Refusal notReady() {
    return trouble != null
        ? trouble
        : new Refusal(
            ErrorCode.COORDINATOR_LOAD_IN_PROGRESS, "The groups are being loaded; try again");
  }

  private static Refusal notCoordinator() {
    return new Refusal(ErrorCode.NOT_COORDINATOR, "This node no longer coordinates the group");
  }

  /** One coordinator, from its loading until it is dropped. */
  private final class Tenure implements Outbox {
    final GroupLog source;
    final Quota quota = shared.quota().share();
    final WriteGate gate;
    final PatternSearch search;
    final Coordinator coordinator;
    boolean serving;

    Tenure(GroupLog source) {
      this.source = source;
      gate = new WriteGate(shared.loop(), source, cause -> fail(cause, MAX_PAUSE_AFTER_WRITE_MS));
      search =
          new PatternSearch(
              shared.loop(),
              shared.view(),
              (groupId, pattern, topics) -> run(it -> it.matched(groupId, pattern, topics)));
      var catalog = new LiveCatalog(shared.view());
      World world = World.of(shared.rules(), catalog, shared.clock(), UUID::randomUUID);
      coordinator = new Coordinator(world, this, quota);
    }

    @Override
    public void store(Entry entry) {
      gate.store(entry);
    }

    @Override
    public void report(String text) {
      LOG.info("{}", oneLine(text));
    }

    @Override
    public void match(String groupId, String pattern) {
      search.ask(groupId, pattern);
    }

    boolean isCurrent() {
      return equals(tenure);
    }

    <R> void answer(BiConsumer<Coordinator, Reply<R>> call, Promise<R> asker) {
      if (gate.isFull()) {
        asker.fail(
            new Refusal(ErrorCode.COORDINATOR_NOT_AVAILABLE, "The coordinator is overloaded"));
        return;
      }
      Reply<R> reply = gate.replyTo(asker);
      run(
          it -> {
            try {
              call.accept(it, reply);
            } catch (Refusal refusal) {
              reply.refuse(refusal);
            }
          });
    }

    void run(Consumer<Coordinator> event) {
      try {
        if (isCurrent()) {
          event.accept(coordinator);
        }
      } catch (RuntimeException bug) {
        // It may have stopped halfway through a decision, which must not reach the log.
        fail(bug, MAX_PAUSE_AFTER_WRITE_MS);
      }
    }

    void fail(Throwable cause, long maxPauseMs) {
      if (!isCurrent()) {
        return;
      }
      String message =
          "The groups in %s are unavailable: %s".formatted(source, Refusal.of(cause).getMessage());
      if (gate.hasCommitted() || trouble == null || !trouble.getMessage().equals(message)) {
        LOG.error("{}", message);
      }
      pauseMs = gate.hasCommitted() ? FIRST_PAUSE_MS : Math.min(2 * pauseMs, maxPauseMs);
      reloadAtMs = shared.clock().steadyMs() + pauseMs;
      trouble = new Refusal(ErrorCode.COORDINATOR_NOT_AVAILABLE, message);
      retire(trouble);
    }
  }
}
