package dev.millrace.transaction;

import dev.millrace.coordinator.TimerQueue.Timer;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.transaction.api.ProducerIdAndEpoch;
import dev.millrace.transaction.api.TransactionPhase;
import dev.millrace.transaction.api.TransactionSummary;
import java.util.ArrayList;
import java.util.List;

/**
 * One transactional id: its producer and latest transaction, and the timers that abort, complete
 * and expire it. The request handlers choose its transitions. The next transaction opens only when
 * every participant has the last one's marker.
 */
final class TransactionStateMachine {
  /**
   * How long a response waits for markers. They are usually quick, so waiting saves the client a
   * retry.
   */
  static final long MARKER_WAIT_MS = 1_000;

  /**
   * How long storing a completion is delayed. It could be lost safely, since markers can be sent
   * again. The delay lets a busy producer's next record replace it.
   */
  static final long STORE_COMPLETION_MS = 3_000;

  private final String transactionalId;
  private final TransactionContext context;
  private final Runnable onExpiry;

  /** Aborts an ongoing transaction, stores a completion, or expires an idle id. */
  private final Timer timer;

  private final Timer markerWaitTimer;
  private List<Runnable> markerWaiters = new ArrayList<>();
  private TransactionMetadata metadata;
  private boolean isStored = true;

  TransactionStateMachine(
      String transactionalId,
      TransactionMetadata metadata,
      TransactionContext context,
      Runnable onExpiry) {
    this.transactionalId = transactionalId;
    this.metadata = metadata;
    this.context = context;
    this.onExpiry = onExpiry;
    timer = context.timers().create(this::onTimer);
    markerWaitTimer = context.timers().create(this::releaseWaiters);
    context.quota().add(metadata.bytes(transactionalId));
  }

  TransactionMetadata metadata() {
    return metadata;
  }

  TransactionPhase phase() {
    return metadata.phase();
  }

  /**
   * Writes the markers or sets the timer that the phase calls for, after a transition or a load.
   */
  void resume() {
    if (metadata.phase().isPreparing()) {
      timer.cancel();
      boolean commits = metadata.phase().commits();
      context
          .effects()
          .writeMarkers(
              new TransactionDecision(
                  transactionalId,
                  metadata.markerProducer(),
                  commits,
                  metadata.position(),
                  metadata.participants()));
    } else if (metadata.phase() == TransactionPhase.ONGOING) {
      setTimer(metadata.startedMs(), metadata.timeoutMs());
    } else {
      setTimer(metadata.updatedMs(), context.limits().idExpiryMs());
    }
  }

  void transitionTo(TransactionMetadata next) {
    write(next);
    resume();
  }

  /** The metadata that decides the transaction, for {@link #transitionTo}. */
  TransactionMetadata prepareEnd(boolean commits) {
    return metadata.prepared(commits, context.effects().position(), nowMs());
  }

  /** Bumps the epoch, so that the producer's further writes cannot open a new transaction. */
  void abortAndFence(boolean keepsLastProducerEpoch) {
    transitionTo(prepareEnd(false).withBumpedEpoch(keepsLastProducerEpoch));
  }

  /** For a decided transaction. Markers that are being written are not sent again. */
  void replaceExhaustedProducerId(long spareProducerId) {
    if (metadata.producer().isEpochExhausted()) {
      write(metadata.withNewIdIfExhausted(spareProducerId));
      if (!metadata.phase().isPreparing()) {
        resume();
      }
    }
  }

  /** Runs the callback once the markers are written, or after {@link #MARKER_WAIT_MS}. */
  void awaitMarkers(Runnable callback) {
    markerWaiters.add(callback);
    if (!markerWaitTimer.isScheduled()) {
      markerWaitTimer.schedule(MARKER_WAIT_MS);
    }
  }

  /** Every participant has the marker. */
  void complete() {
    setMetadata(metadata.completed(nowMs()));
    isStored = false;
    timer.schedule(STORE_COMPLETION_MS);
    releaseWaiters();
  }

  TransactionSummary summary() {
    return new TransactionSummary(
        transactionalId,
        metadata.producer(),
        metadata.phase(),
        metadata.timeoutMs(),
        metadata.startedMs(),
        metadata.participants());
  }

  void requireCurrentProducer(ProducerIdAndEpoch caller) {
    if (metadata.isCurrentProducer(caller)) {
      return;
    }
    if (caller.id() == metadata.producer().id() || caller.equals(metadata.previous())) {
      throw fenced(caller);
    }
    throw new BrokerException(
        ErrorCode.INVALID_PRODUCER_ID_MAPPING,
        "Producer %d does not hold the transactional id '%s'"
            .formatted(caller.id(), transactionalId));
  }

  long nowMs() {
    return context.clock().wallMs();
  }

  BrokerException fenced(ProducerIdAndEpoch caller) {
    return new BrokerException(
        ErrorCode.PRODUCER_FENCED,
        "Epoch %d of '%s' is over: its transaction has ended or timed out, or another producer has the id"
            .formatted(caller.epoch(), transactionalId));
  }

  static BrokerException concurrentTransactions() {
    return new BrokerException(
        ErrorCode.CONCURRENT_TRANSACTIONS, "The last transaction is still being ended; try again");
  }

  private void onTimer() {
    if (metadata.phase() == TransactionPhase.ONGOING) {
      String text = "The transaction of '%s' is aborted, because it has taken over its %d ms";
      context.effects().report(text.formatted(transactionalId, metadata.timeoutMs()));
      abortAndFence(true);
    } else if (!isStored) {
      transitionTo(metadata);
    } else {
      context.effects().store(new TransactionLogRecord(transactionalId, null));
      context.quota().add(-metadata.bytes(transactionalId));
      onExpiry.run();
    }
  }

  /**
   * If this node's clock is behind the one that recorded {@code sinceMs}, the span is not extended.
   */
  private void setTimer(long sinceMs, long spanMs) {
    long leftMs = spanMs - Math.max(0, nowMs() - sinceMs);
    timer.schedule(Math.min(leftMs, Long.MAX_VALUE / 2));
  }

  private void releaseWaiters() {
    markerWaitTimer.cancel();
    List<Runnable> waiters = markerWaiters;
    markerWaiters = new ArrayList<>();
    waiters.forEach(Runnable::run);
  }

  private void write(TransactionMetadata next) {
    context.effects().store(new TransactionLogRecord(transactionalId, next));
    setMetadata(next);
    isStored = true;
  }

  private void setMetadata(TransactionMetadata next) {
    context.quota().add(next.bytes(transactionalId) - metadata.bytes(transactionalId));
    metadata = next;
  }
}
