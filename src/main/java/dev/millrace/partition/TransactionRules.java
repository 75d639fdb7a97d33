package dev.millrace.partition;

import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
import dev.millrace.partition.PartitionRequest.Voucher;
import dev.millrace.record.Batch;
import dev.millrace.record.Marker;
import org.jspecify.annotations.Nullable;

/**
 * Which writes and markers a partition takes, so that no transaction hangs and none is ended by
 * another's marker, however late or often a message comes.
 */
final class TransactionRules {
  private TransactionRules() {}

  /** Whether the batch would open a transaction that the coordinator may never end. */
  static boolean lacksVoucher(@Nullable Producer producer, Batch batch, @Nullable Voucher voucher) {
    if (!batch.isTransactional()) {
      return false;
    }
    if (producer != null && producer.isStored() && batch.producerEpoch() < producer.epoch()) {
      throw producer.fenced(batch.producerId(), batch.producerEpoch());
    }
    Transacting state = producer == null ? Transacting.NEVER : producer.transacting();
    return !state.isOpen() && (voucher == null || voucher.position() <= state.decided());
  }

  static Refusal notInTransaction(Batch batch) {
    return new Refusal(
        ErrorCode.INVALID_TXN_STATE,
        "Producer " + batch.producerId() + " has no open transaction in this partition");
  }

  /** Refuses a new batch that does not fit the transaction that is open, or that it opens. */
  static void requireFit(@Nullable Producer producer, Batch batch, @Nullable Voucher voucher) {
    if (producer != null && producer.transacting().isOpen()) {
      if (!batch.isTransactional() || batch.producerEpoch() != producer.epoch()) {
        throw new Refusal(
            ErrorCode.INVALID_TXN_STATE,
            "Producer %d wrote outside its transaction of epoch %d, which is open from offset %d"
                .formatted(
                    batch.producerId(), producer.epoch(), producer.transacting().openedAt()));
      }
    } else if ((producer == null || !producer.isStored())
        && voucher != null
        && voucher.freshEpoch()
        && batch.baseSequence() != 0) {
      throw Producer.outOfOrder(batch, 0);
    }
  }

  /** The marker as it is to be stored, or null if its decision has been carried out already. */
  static @Nullable Marker admit(@Nullable Producer producer, Marker marker) {
    Transacting state = producer == null ? Transacting.NEVER : producer.transacting();
    if (marker.decision() != Marker.NO_DECISION) {
      return marker.decision() > state.decided() ? marker : null;
    }
    if (producer != null && producer.isStored() && marker.producerEpoch() < producer.epoch()) {
      throw producer.fenced(marker.producerId(), marker.producerEpoch());
    }
    if (marker.coordinatorEpoch() < state.coordinatorEpoch()) {
      throw new Refusal(
          ErrorCode.TRANSACTION_COORDINATOR_FENCED,
          "The marker has coordinator epoch %d, but producer %d has had one of epoch %d"
              .formatted(marker.coordinatorEpoch(), marker.producerId(), state.coordinatorEpoch()));
    }
    // Compaction keeps only a producer's last marker, so that one must tell of the last decision.
    return new Marker(
        marker.producerId(),
        marker.producerEpoch(),
        marker.commits(),
        marker.coordinatorEpoch(),
        state.decided());
  }
}
