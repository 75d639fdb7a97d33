package dev.millrace.coordinator;

import dev.millrace.bus.Loop;
import dev.millrace.model.BrokerException;
import dev.millrace.record.BatchBuilder;
import dev.millrace.record.RecordContents;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Batches a shard's records, and defers each response until all that was appended up to the end of
 * its loop turn is committed. One batch is in flight at a time, so a failure leaves no hole.
 */
final class DeferredResponses {
  private static final int MAX_BATCH_BYTES = 32 << 20;
  private static final int MAX_UNANSWERED = 200_000;

  private final Loop loop;
  private final CoordinatorLog log;
  private final Consumer<Throwable> onFailure;
  private final Set<Promise<?>> unanswered = new LinkedHashSet<>();
  private BatchBuilder nextBatch = new BatchBuilder();
  private List<Runnable> afterNextBatch = new ArrayList<>();
  private Future<Void> inFlight = Future.succeededFuture();
  private List<Runnable> afterInFlight = new ArrayList<>();
  private boolean turnEndScheduled;
  private boolean hasCommitted;
  private boolean closed;

  DeferredResponses(Loop loop, CoordinatorLog log, Consumer<Throwable> onFailure) {
    this.loop = loop;
    this.log = log;
    this.onFailure = onFailure;
  }

  boolean isFull() {
    return nextBatch.size() > MAX_BATCH_BYTES || unanswered.size() >= MAX_UNANSWERED;
  }

  boolean hasCommitted() {
    return hasCommitted;
  }

  void append(RecordContents record) {
    nextBatch.add(record);
    scheduleTurnEnd();
  }

  <R> Responder<R> responderFor(Promise<R> promise) {
    unanswered.add(promise);
    return new Responder<>() {
      @Override
      public void respond(R value) {
        defer(promise, () -> promise.tryComplete(value));
      }

      @Override
      public void fail(BrokerException error) {
        defer(promise, () -> promise.tryFail(error));
      }
    };
  }

  /**
   * Fails every unanswered request. The future succeeds once the last write has ended, even in
   * failure.
   */
  Future<Void> close(BrokerException error) {
    closed = true;
    List.copyOf(unanswered).forEach(promise -> promise.tryFail(error));
    unanswered.clear();
    return inFlight.otherwiseEmpty();
  }

  void whenCommitted(Runnable task) {
    afterNextBatch.add(task);
    scheduleTurnEnd();
  }

  private void defer(Promise<?> promise, Runnable send) {
    whenCommitted(
        () -> {
          unanswered.remove(promise);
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
    if (closed || (nextBatch.count() > 0 && !inFlight.isComplete())) {
      return;
    }
    afterInFlight.addAll(afterNextBatch);
    afterNextBatch = new ArrayList<>();
    if (nextBatch.count() > 0) {
      inFlight = log.append(nextBatch.build());
      nextBatch = new BatchBuilder();
      inFlight.onComplete(unused -> onCommitted(), onFailure::accept);
    } else if (inFlight.isComplete()) {
      runCommitted();
    }
  }

  private void onCommitted() {
    hasCommitted = true;
    runCommitted();
    advance();
  }

  private void runCommitted() {
    List<Runnable> due = afterInFlight;
    afterInFlight = new ArrayList<>();
    due.forEach(Runnable::run);
  }
}
