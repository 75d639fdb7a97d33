package dev.millrace.transaction;

import dev.millrace.coordinator.Responder;
import dev.millrace.coordinator.TimerQueue.Timer;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.transaction.api.ProducerIdAndEpoch;
import dev.millrace.transaction.api.TransactionParticipants;
import dev.millrace.transaction.api.TransactionPhase;
import dev.millrace.transaction.api.TransactionRequest.AddToTxn;
import dev.millrace.transaction.api.TransactionRequest.AddToTxnResult;
import dev.millrace.transaction.api.TransactionRequest.EndTxn;
import dev.millrace.transaction.api.TransactionRequest.InitProducerId;
import dev.millrace.transaction.api.TransactionSummary;
import java.util.ArrayList;
import java.util.List;

/**
 * One transactional id: who holds it, and its latest transaction. The next transaction opens only
 * when every part has the last one's marker.
 */
final class TransactionStateMachine {
  /** How long an answer waits for markers. Mostly they take a moment, which saves a retry. */
  static final long MARKER_WAIT_MS = 1_000;

  /**
   * A completion need not be stored, since markers can be sent again. It is left for so long that
   * replicas flush the markers first, and that a busy producer's next transaction stands in for it.
   */
  static final long STORE_COMPLETION_MS = 3_000;

  private final String transactionalId;
  private final TransactionContext context;
  private final Runnable onExpiry;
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

  /** Takes up what its standing calls for, the same live and after loading. */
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

  void store(TransactionMetadata next) {
    write(next);
    resume();
  }

  void init(InitProducerId request, Responder<ProducerIdAndEpoch> reply) {
    ProducerIdAndEpoch claimant = request.current();
    if (claimant != null && !metadata.isHeldBy(claimant) && !claimant.equals(metadata.previous())) {
      reply.fail(fenced(claimant));
      return;
    }
    if (metadata.phase() == TransactionPhase.ONGOING) {
      abort(claimant != null);
    }
    if (metadata.phase().isPreparing()) {
      awaitMarkers(
          () -> {
            if (metadata.phase().isPreparing()) {
              reply.fail(concurrentTransactions());
            } else {
              init(request, reply);
            }
          });
      return;
    }
    // One that names its previous epoch has missed an answer, and gets the same again.
    boolean isRetry = claimant != null && claimant.equals(metadata.previous());
    TransactionMetadata next =
        (isRetry ? metadata : metadata.withBumpedEpoch(false))
            .withNewIdIfExhausted(request.spareProducerId());
    store(TransactionMetadata.empty(next.producer(), claimant, request.timeoutMs(), nowMs()));
    reply.respond(next.producer());
  }

  AddToTxnResult addToTxn(AddToTxn request) {
    requireHolder(request.producer());
    if (metadata.phase().isPreparing()) {
      throw concurrentTransactions();
    }
    TransactionParticipants missing = request.participants().without(metadata.participants());
    if (!request.adds() || (missing.count() == 0 && metadata.phase() == TransactionPhase.ONGOING)) {
      return new AddToTxnResult(metadata.position(), missing);
    }
    TransactionMetadata next =
        metadata.withParticipants(missing, context.effects().position(), nowMs());
    TransactionLimits.checkParticipants(next.participants());
    context
        .quota()
        .require(
            next.bytes(transactionalId) - metadata.bytes(transactionalId),
            ErrorCode.POLICY_VIOLATION);
    store(next);
    return new AddToTxnResult(next.position(), TransactionParticipants.NONE);
  }

  void end(EndTxn request, Responder<ProducerIdAndEpoch> reply) {
    if (request.bumpsEpoch() && request.producer().equals(metadata.previous())) {
      endRetried(request);
    } else {
      requireHolder(request.producer());
      endAsHolder(request);
    }
    ProducerIdAndEpoch next = metadata.producer();
    if (metadata.phase().isPreparing()) {
      awaitMarkers(() -> reply.respond(next));
    } else {
      reply.respond(next);
    }
  }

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

  private void endAsHolder(EndTxn request) {
    TransactionPhase phase = metadata.phase();
    if (phase != TransactionPhase.ONGOING && !request.bumpsEpoch()) {
      requireOutcome(request.commits());
      return;
    }
    if (phase.isPreparing()) {
      throw concurrentTransactions();
    }
    // A producer may abort without knowing whether any of its writes has opened a transaction.
    if (phase != TransactionPhase.ONGOING && request.commits()) {
      throw new BrokerException(
          ErrorCode.INVALID_TXN_STATE, "There is no open transaction to commit");
    }
    TransactionMetadata next =
        metadata.prepared(request.commits(), context.effects().position(), nowMs());
    store(
        request.bumpsEpoch()
            ? next.withBumpedEpoch(true).withNewIdIfExhausted(request.spareProducerId())
            : next);
  }

  /** The epoch has moved on: by this very request, or because the transaction timed out. */
  private void endRetried(EndTxn request) {
    if (!metadata.phase().isDecided()) {
      throw fenced(request.producer());
    }
    requireOutcome(request.commits());
    if (metadata.producer().isEpochExhausted()) {
      write(metadata.withNewIdIfExhausted(request.spareProducerId()));
      if (!metadata.phase().isPreparing()) {
        resume();
      }
    }
  }

  private void requireOutcome(boolean commits) {
    TransactionPhase phase = metadata.phase();
    if (!phase.isDecided()) {
      throw new BrokerException(ErrorCode.INVALID_TXN_STATE, "There is no open transaction to end");
    }
    if (phase.commits() != commits) {
      throw new BrokerException(
          ErrorCode.INVALID_TXN_STATE,
          "The transaction was " + (phase.commits() ? "committed" : "aborted, or timed out"));
    }
  }

  private void requireHolder(ProducerIdAndEpoch claimant) {
    if (metadata.isHeldBy(claimant)) {
      return;
    }
    if (claimant.id() == metadata.producer().id() || claimant.equals(metadata.previous())) {
      throw fenced(claimant);
    }
    throw new BrokerException(
        ErrorCode.INVALID_PRODUCER_ID_MAPPING,
        "Producer %d does not hold the transactional id '%s'"
            .formatted(claimant.id(), transactionalId));
  }

  /** Under a new epoch, so that the holder's further writes cannot pass for a new transaction. */
  private void abort(boolean keepsPrevious) {
    store(
        metadata
            .prepared(false, context.effects().position(), nowMs())
            .withBumpedEpoch(keepsPrevious));
  }

  private void onTimer() {
    if (metadata.phase() == TransactionPhase.ONGOING) {
      String text = "The transaction of '%s' is aborted, because it has taken over its %d ms";
      context.effects().report(text.formatted(transactionalId, metadata.timeoutMs()));
      abort(true);
    } else if (!isStored) {
      store(metadata);
    } else {
      context.effects().store(new TransactionLogRecord(transactionalId, null));
      context.quota().add(-metadata.bytes(transactionalId));
      onExpiry.run();
    }
  }

  /** A clock that is behind the one that noted {@code sinceMs} adds nothing to the span. */
  private void setTimer(long sinceMs, long spanMs) {
    long leftMs = spanMs - Math.max(0, nowMs() - sinceMs);
    timer.schedule(Math.min(leftMs, Long.MAX_VALUE / 2));
  }

  private void awaitMarkers(Runnable next) {
    markerWaiters.add(next);
    if (!markerWaitTimer.isScheduled()) {
      markerWaitTimer.schedule(MARKER_WAIT_MS);
    }
  }

  private void releaseWaiters() {
    markerWaitTimer.cancel();
    List<Runnable> woken = markerWaiters;
    markerWaiters = new ArrayList<>();
    woken.forEach(Runnable::run);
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

  private long nowMs() {
    return context.clock().wallMs();
  }

  private BrokerException fenced(ProducerIdAndEpoch claimant) {
    return new BrokerException(
        ErrorCode.PRODUCER_FENCED,
        "Epoch %d of '%s' is over: its transaction has ended or timed out, or another producer has the id"
            .formatted(claimant.epoch(), transactionalId));
  }

  private static BrokerException concurrentTransactions() {
    return new BrokerException(
        ErrorCode.CONCURRENT_TRANSACTIONS, "The last transaction is still being ended; try again");
  }
}
