package dev.millrace.coordinator;

import dev.millrace.bus.Loop;
import dev.millrace.model.Refusal;
import dev.millrace.record.BatchBuilder;
import dev.millrace.record.Message;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Writes a coordinator's entries, and holds each answer back until all that was stored up to the
 * end of its turn is committed. One batch is in flight at a time, so a failure leaves no hole.
 */
final class WriteGate {
  private static final int MAX_WAITING_BYTES = 32 << 20;
  private static final int MAX_OPEN_REPLIES = 200_000;

  private final Loop loop;
  private final StateLog log;
  private final Consumer<Throwable> onFailure;
  private final Set<Promise<?>> open = new LinkedHashSet<>();
  private BatchBuilder waiting = new BatchBuilder();
  private List<Runnable> held = new ArrayList<>();
  private Future<Void> inFlight = Future.succeededFuture();
  private List<Runnable> heldForFlight = new ArrayList<>();
  private boolean turnEndScheduled;
  private boolean hasCommitted;
  private boolean closed;

  WriteGate(Loop loop, StateLog log, Consumer<Throwable> onFailure) {
    this.loop = loop;
    this.log = log;
    this.onFailure = onFailure;
  }

  boolean isFull() {
    return waiting.size() > MAX_WAITING_BYTES || open.size() >= MAX_OPEN_REPLIES;
  }

  boolean hasCommitted() {
    return hasCommitted;
  }

  void store(Message entry) {
    waiting.add(entry);
    scheduleTurnEnd();
  }

  <R> Reply<R> replyTo(Promise<R> asker) {
    open.add(asker);
    return new Reply<>() {
      @Override
      public void answer(R value) {
        hold(asker, () -> asker.tryComplete(value));
      }

      @Override
      public void refuse(Refusal why) {
        hold(asker, () -> asker.tryFail(why));
      }
    };
  }

  /** Refuses all who wait. The future completes when the last write has ended, in either way. */
  Future<Void> close(Refusal why) {
    closed = true;
    List.copyOf(open).forEach(asker -> asker.tryFail(why));
    open.clear();
    return inFlight.otherwiseEmpty();
  }

  void whenSafe(Runnable task) {
    held.add(task);
    scheduleTurnEnd();
  }

  private void hold(Promise<?> asker, Runnable send) {
    whenSafe(
        () -> {
          open.remove(asker);
          send.run();
        });
  }

  private void scheduleTurnEnd() {
    if (!turnEndScheduled) {
      turnEndScheduled = true;
      loop.endOfTurn(
          () -> {
            turnEndScheduled = false;
            advance();
          });
    }
  }

  private void advance() {
    if (closed || (waiting.count() > 0 && !inFlight.isComplete())) {
      return;
    }
    heldForFlight.addAll(held);
    held = new ArrayList<>();
    if (waiting.count() > 0) {
      inFlight = log.append(waiting.build());
      waiting = new BatchBuilder();
      inFlight.onComplete(unused -> committed(), onFailure::accept);
    } else if (inFlight.isComplete()) {
      release();
    }
  }

  private void committed() {
    hasCommitted = true;
    release();
    advance();
  }

  private void release() {
    List<Runnable> due = heldForFlight;
    heldForFlight = new ArrayList<>();
    due.forEach(Runnable::run);
  }
}
