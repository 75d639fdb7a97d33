package dev.millrace.transaction;

import dev.millrace.model.ErrorCode;
import dev.millrace.transaction.api.TransactionParticipants;
import dev.millrace.transaction.api.TransactionPhase;
import dev.millrace.transaction.api.TransactionRequest.AddToTxn;
import dev.millrace.transaction.api.TransactionRequest.AddToTxnResult;

/** Opens a transaction and adds partitions and groups to it, or verifies that it has them. */
final class AddToTxnHandler {
  private AddToTxnHandler() {}

  static AddToTxnResult handle(
      TransactionStateMachine transaction, AddToTxn request, TransactionContext context) {
    transaction.requireCurrentProducer(request.producer());
    TransactionMetadata metadata = transaction.metadata();
    if (metadata.phase().isPreparing()) {
      throw TransactionStateMachine.concurrentTransactions();
    }
    TransactionParticipants missing = request.participants().without(metadata.participants());
    if (!request.adds() || (missing.count() == 0 && metadata.phase() == TransactionPhase.ONGOING)) {
      return new AddToTxnResult(metadata.position(), missing);
    }
    TransactionMetadata next =
        metadata.withParticipants(missing, context.effects().position(), transaction.nowMs());
    TransactionLimits.checkParticipants(next.participants());
    String id = request.transactionalId();
    context.quota().require(next.bytes(id) - metadata.bytes(id), ErrorCode.POLICY_VIOLATION);
    transaction.transitionTo(next);
    return new AddToTxnResult(next.position(), TransactionParticipants.NONE);
  }
}
