package dev.millrace.transaction;

import dev.millrace.coordinator.Responder;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.transaction.api.ProducerIdAndEpoch;
import dev.millrace.transaction.api.TransactionPhase;
import dev.millrace.transaction.api.TransactionRequest.EndTxn;

/**
 * Commits or aborts a transaction. The decision is the PREPARE_COMMIT or PREPARE_ABORT record in
 * the transaction log. Once that record is committed, {@link TransactionMarkerSender} writes the
 * markers.
 */
final class EndTxnHandler {
  private EndTxnHandler() {}

  /** The response waits a short while for the markers, but does not depend on them. */
  static void handle(
      TransactionStateMachine transaction,
      EndTxn request,
      Responder<ProducerIdAndEpoch> responder) {
    if (request.bumpsEpoch() && request.producer().equals(transaction.metadata().previous())) {
      endWithPreviousEpoch(transaction, request);
    } else {
      transaction.requireCurrentProducer(request.producer());
      end(transaction, request);
    }
    ProducerIdAndEpoch next = transaction.metadata().producer();
    if (transaction.phase().isPreparing()) {
      transaction.awaitMarkers(() -> responder.respond(next));
    } else {
      responder.respond(next);
    }
  }

  private static void end(TransactionStateMachine transaction, EndTxn request) {
    TransactionPhase phase = transaction.phase();
    // Without an epoch bump, a retry has the current epoch.
    if (phase != TransactionPhase.ONGOING && !request.bumpsEpoch()) {
      requireOutcome(phase, request.commits());
      return;
    }
    if (phase.isPreparing()) {
      throw TransactionStateMachine.concurrentTransactions();
    }
    // A producer may abort without knowing whether any of its writes has opened a transaction.
    if (phase != TransactionPhase.ONGOING && request.commits()) {
      throw new BrokerException(
          ErrorCode.INVALID_TXN_STATE, "There is no open transaction to commit");
    }
    TransactionMetadata prepared = transaction.prepareEnd(request.commits());
    transaction.transitionTo(
        request.bumpsEpoch()
            ? prepared.withBumpedEpoch(true).withNewIdIfExhausted(request.spareProducerId())
            : prepared);
  }

  /**
   * The epoch was bumped by an earlier copy of this request, or because the transaction timed out.
   */
  private static void endWithPreviousEpoch(TransactionStateMachine transaction, EndTxn request) {
    // Kafka Streams recovers from being fenced, and not from INVALID_TXN_STATE.
    if (!transaction.phase().isDecided() || (request.commits() && !transaction.phase().commits())) {
      throw transaction.fenced(request.producer());
    }
    requireOutcome(transaction.phase(), request.commits());
    transaction.replaceExhaustedProducerId(request.spareProducerId());
  }

  private static void requireOutcome(TransactionPhase phase, boolean commits) {
    if (!phase.isDecided()) {
      throw new BrokerException(ErrorCode.INVALID_TXN_STATE, "There is no open transaction to end");
    }
    if (phase.commits() != commits) {
      throw new BrokerException(
          ErrorCode.INVALID_TXN_STATE,
          "The transaction was " + (phase.commits() ? "committed" : "aborted"));
    }
  }
}
