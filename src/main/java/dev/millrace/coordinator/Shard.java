package dev.millrace.coordinator;

import dev.millrace.bus.Loop;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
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
 * Keeps a {@link Machine} running on one partition of the log, for as long as this node leads it.
 * When a write fails, the coordinator is ahead of the log, so a new one is loaded.
 */
public final class Shard<E, M extends Machine<E>> {
  private static final Logger LOG = LoggerFactory.getLogger(Shard.class);
  private static final long MAX_WAIT_MS = 3_000;
  private static final int MAX_WAITING = 10_000;
  private static final int OFFSET_BITS = 38;
  private static final long FIRST_PAUSE_MS = 50;
  private static final long MAX_PAUSE_AFTER_WRITE_MS = 2_000;
  private static final long MAX_PAUSE_AFTER_LOAD_MS = 30_000;

  private record Waiting(long sinceMs, Runnable retry, Promise<?> asker) {}

  private final Loop loop;
  private final Charter<E, M> charter;
  private final Ticker ticker;
  private final Queue<Waiting> waiting = new ArrayDeque<>();
  private @Nullable StateLog log;
  private @Nullable Term tenure;
  private Future<Void> lastWrite = Future.succeededFuture();
  private @Nullable Refusal trouble;
  private long pauseMs = FIRST_PAUSE_MS;
  private long reloadAtMs;

  Shard(Loop loop, Charter<E, M> charter, Ticker ticker) {
    this.loop = loop;
    this.charter = charter;
    this.ticker = ticker;
  }

  boolean isLed() {
    return log != null;
  }

  /** Null means that another node leads. */
  void follow(@Nullable StateLog led) {
    if (Objects.equals(led, log)) {
      tell(Machine::topicsChanged);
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
    long nowMs = charter.clock().steadyMs();
    if (log != null && tenure == null && lastWrite.isComplete() && nowMs >= reloadAtMs) {
      load(log);
    }
    while (!waiting.isEmpty() && nowMs - waiting.element().sinceMs() > MAX_WAIT_MS) {
      waiting.remove().asker().fail(notReady());
    }
    tell(Machine::tick);
    planTick();
  }

  /** Follows whatever may have brought something due. */
  private void planTick() {
    if (!waiting.isEmpty()) {
      ticker.wakeFor(waiting.element().sinceMs() + MAX_WAIT_MS);
    }
    if (tenure == null && log != null) {
      ticker.wakeFor(reloadAtMs);
    } else if (tenure != null && tenure.serving) {
      ticker.wakeFor(tenure.machine.nextDueMs());
    }
  }

  /** Passes on an event that must not overtake a request that is still waiting. */
  public void tellInTurn(Consumer<M> event) {
    if (waiting.isEmpty()) {
      tell(event);
    } else if (waiting.size() < MAX_WAITING) {
      waiting.add(new Waiting(charter.clock().steadyMs(), () -> tell(event), Promise.promise()));
    }
  }

  /** Passes on an event that has no answer. One that comes during a load is of no use after it. */
  private void tell(Consumer<M> event) {
    if (tenure != null && tenure.serving) {
      tenure.run(event);
    }
  }

  /** Waits a little for a coordinator that is being loaded. */
  public <R> Future<R> ask(BiConsumer<M, Reply<R>> call) {
    Promise<R> asker = Promise.promise();
    dispatch(call, asker, charter.clock().steadyMs());
    return asker.future();
  }

  private <R> void dispatch(BiConsumer<M, Reply<R>> call, Promise<R> asker, long sinceMs) {
    if (log == null) {
      asker.fail(notCoordinator());
    } else if (tenure != null && tenure.serving) {
      tenure.answer(call, asker);
    } else if (waiting.size() < MAX_WAITING) {
      waiting.add(new Waiting(sinceMs, () -> dispatch(call, asker, sinceMs), asker));
      planTick();
    } else {
      asker.fail(notReady());
    }
  }

  private void load(StateLog from) {
    var loading = new Term(from);
    tenure = loading;
    from.replay(charter.layout(), loading.machine::load, loading::isCurrent)
        .onFailure(cause -> loading.fail(cause, MAX_PAUSE_AFTER_LOAD_MS))
        .onSuccess(
            endOffset -> {
              loading.endOffset = endOffset;
              loading.serving = true;
              loading.run(Machine::start);
              retryWaiting();
            });
  }

  private void retryWaiting() {
    for (int left = waiting.size(); left > 0; left--) {
      waiting.remove().retry().run();
    }
  }

  private void retire(Refusal why) {
    Term ended = tenure;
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
            ErrorCode.COORDINATOR_LOAD_IN_PROGRESS,
            "The " + charter.subjects() + " are being loaded; try again");
  }

  private Refusal notCoordinator() {
    return new Refusal(
        ErrorCode.NOT_COORDINATOR, "This node no longer coordinates these " + charter.subjects());
  }

  private final class Term implements Tenure<E, M> {
    final StateLog source;
    final Quota quota = charter.quota().share();
    final WriteGate gate;
    final M machine;
    long endOffset;
    boolean serving;

    Term(StateLog source) {
      this.source = source;
      gate = new WriteGate(loop, source, cause -> fail(cause, MAX_PAUSE_AFTER_WRITE_MS));
      machine = charter.newMachine().apply(this);
    }

    @Override
    public void store(E entry) {
      gate.store(charter.layout().encode(entry, loop.nowMs()));
      endOffset++;
    }

    /** A power cut can take a log's end, and offsets are then used again, in a later epoch. */
    @Override
    public long position() {
      return ((long) source.epoch() << OFFSET_BITS) + endOffset;
    }

    @Override
    public int epoch() {
      return source.epoch();
    }

    @Override
    public void whenSafe(Runnable task) {
      gate.whenSafe(task);
    }

    @Override
    public Quota quota() {
      return quota;
    }

    @Override
    public boolean isCurrent() {
      return equals(tenure);
    }

    <R> void answer(BiConsumer<M, Reply<R>> call, Promise<R> asker) {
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

    @Override
    public void run(Consumer<M> event) {
      try {
        if (isCurrent()) {
          event.accept(machine);
          planTick();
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
          "The %s in %s are unavailable: %s"
              .formatted(charter.subjects(), source, Refusal.of(cause).getMessage());
      if (gate.hasCommitted() || trouble == null || !trouble.getMessage().equals(message)) {
        LOG.error("{}", message);
      }
      pauseMs = gate.hasCommitted() ? FIRST_PAUSE_MS : Math.min(2 * pauseMs, maxPauseMs);
      reloadAtMs = charter.clock().steadyMs() + pauseMs;
      trouble = new Refusal(ErrorCode.COORDINATOR_NOT_AVAILABLE, message);
      retire(trouble);
      planTick();
    }
  }
}
