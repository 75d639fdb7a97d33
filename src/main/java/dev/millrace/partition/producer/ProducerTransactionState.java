package dev.millrace.partition.producer;

import dev.millrace.record.Batch;
import dev.millrace.record.TransactionMarker;

/**
 * Where a producer stands with its transactions in one partition. Each number is -1 for none.
 *
 * @param firstOffset the first offset of its open transaction
 * @param lastDecision the position in the coordinator's log up to which its decisions are over here
 */
record ProducerTransactionState(
    long firstOffset,
    long lastDecision,
    long markerOffset,
    long markerTimestamp,
    int coordinatorEpoch) {
  private static final int NONE = -1;

  static final ProducerTransactionState INITIAL =
      new ProducerTransactionState(NONE, NONE, NONE, NONE, NONE);

  boolean isOpen() {
    return firstOffset != NONE;
  }

  boolean hasMarker() {
    return markerOffset != NONE;
  }

  ProducerTransactionState afterRecords(Batch batch) {
    return batch.isTransactional() && !isOpen() ? withFirstOffset(batch.baseOffset()) : this;
  }

  ProducerTransactionState afterMarker(Batch batch, TransactionMarker marker) {
    return new ProducerTransactionState(
        NONE,
        Math.max(lastDecision, marker.decision()),
        batch.baseOffset(),
        batch.maxTimestamp(),
        Math.max(coordinatorEpoch, marker.coordinatorEpoch()));
  }

  /** A voucher tells what the last marker would, where that has been forgotten. */
  ProducerTransactionState verifiedAt(long position) {
    return new ProducerTransactionState(
        firstOffset,
        Math.max(lastDecision, position - 1),
        markerOffset,
        markerTimestamp,
        coordinatorEpoch);
  }

  ProducerTransactionState closed() {
    return withFirstOffset(NONE);
  }

  private ProducerTransactionState withFirstOffset(long offset) {
    return new ProducerTransactionState(
        offset, lastDecision, markerOffset, markerTimestamp, coordinatorEpoch);
  }
}
