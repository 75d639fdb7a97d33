package dev.millrace.transaction;

import dev.millrace.coordinator.Responder;
import dev.millrace.transaction.api.ProducerIdAndEpoch;
import dev.millrace.transaction.api.TransactionPhase;
import dev.millrace.transaction.api.TransactionRequest.InitProducerId;

/**
 * Gives a known transactional id a new epoch, which fences the earlier producer. An open
 * transaction is aborted first.
 */
final class InitProducerIdHandler {
  private InitProducerIdHandler() {}

  static void handle(
      TransactionStateMachine transaction,
      InitProducerId request,
      Responder<ProducerIdAndEpoch> responder) {
    ProducerIdAndEpoch caller = request.current();
    TransactionMetadata metadata = transaction.metadata();
    // A producer that names its previous epoch has missed a response, and gets the same one again.
    boolean isRetry = caller != null && caller.equals(metadata.previous());
    if (caller != null && !isRetry && !metadata.isCurrentProducer(caller)) {
      responder.fail(transaction.fenced(caller));
      return;
    }
    if (transaction.phase() == TransactionPhase.ONGOING) {
      transaction.abortAndFence(caller != null);
    }
    if (transaction.phase().isPreparing()) {
      transaction.awaitMarkers(
          () -> {
            if (transaction.phase().isPreparing()) {
              responder.fail(TransactionStateMachine.concurrentTransactions());
            } else {
              handle(transaction, request, responder);
            }
          });
      return;
    }
    ProducerIdAndEpoch next =
        (isRetry ? metadata : metadata.withBumpedEpoch(false))
            .withNewIdIfExhausted(request.spareProducerId())
            .producer();
    transaction.transitionTo(
        TransactionMetadata.empty(next, caller, request.timeoutMs(), transaction.nowMs()));
    responder.respond(next);
  }
}
