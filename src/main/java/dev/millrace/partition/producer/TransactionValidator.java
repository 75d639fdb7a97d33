package dev.millrace.partition.producer;

import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.partition.api.PartitionRequest.TransactionVerification;
import dev.millrace.record.Batch;
import dev.millrace.record.TransactionMarker;
import org.jspecify.annotations.Nullable;

/**
 * Validates transactional writes and markers, so that no transaction hangs and none is ended by
 * another's marker, however late or often a message arrives.
 */
final class TransactionValidator {
  private TransactionValidator() {}

  /** Whether the batch would open a transaction that the coordinator may never end. */
  static boolean lacksVerification(
      @Nullable ProducerState producer,
      Batch batch,
      @Nullable TransactionVerification verification) {
    if (!batch.isTransactional()) {
      return false;
    }
    if (producer != null && producer.isStored() && batch.producerEpoch() < producer.epoch()) {
      throw producer.fenced(batch.producerId(), batch.producerEpoch());
    }
    ProducerTransactionState state =
        producer == null ? ProducerTransactionState.INITIAL : producer.transaction();
    return !state.isOpen()
        && (verification == null || verification.position() <= state.lastDecisionPosition());
  }

  static BrokerException notInTransaction(Batch batch) {
    return new BrokerException(
        ErrorCode.INVALID_TXN_STATE,
        "Producer " + batch.producerId() + " has no open transaction in this partition");
  }

  /** Rejects a new batch that does not fit the transaction that is open, or that it opens. */
  static void validateBatch(
      @Nullable ProducerState producer,
      Batch batch,
      @Nullable TransactionVerification verification) {
    if (producer != null && producer.transaction().isOpen()) {
      if (!batch.isTransactional() || batch.producerEpoch() != producer.epoch()) {
        throw new BrokerException(
            ErrorCode.INVALID_TXN_STATE,
            "Producer %d wrote outside its transaction of epoch %d, which is open from offset %d"
                .formatted(
                    batch.producerId(), producer.epoch(), producer.transaction().firstOffset()));
      }
    } else if ((producer == null || !producer.isStored())
        && verification != null
        && verification.epochPerTransaction()
        && batch.baseSequence() != 0) {
      throw ProducerState.outOfOrder(batch, 0);
    }
  }

  /** The marker to store, or null if its decision has already been applied. */
  static @Nullable TransactionMarker validateMarker(
      @Nullable ProducerState producer, TransactionMarker marker) {
    ProducerTransactionState state =
        producer == null ? ProducerTransactionState.INITIAL : producer.transaction();
    if (marker.decisionPosition() != TransactionMarker.NO_DECISION_POSITION) {
      return marker.decisionPosition() > state.lastDecisionPosition() ? marker : null;
    }
    if (producer != null && producer.isStored() && marker.producerEpoch() < producer.epoch()) {
      throw producer.fenced(marker.producerId(), marker.producerEpoch());
    }
    if (marker.coordinatorEpoch() < state.coordinatorEpoch()) {
      throw new BrokerException(
          ErrorCode.TRANSACTION_COORDINATOR_FENCED,
          "The marker has coordinator epoch %d, but producer %d has had one of epoch %d"
              .formatted(marker.coordinatorEpoch(), marker.producerId(), state.coordinatorEpoch()));
    }
    // Compaction keeps only a producer's last marker, so that marker must carry the last decision.
    return new TransactionMarker(
        marker.producerId(),
        marker.producerEpoch(),
        marker.isCommit(),
        marker.coordinatorEpoch(),
        state.lastDecisionPosition());
  }
}
