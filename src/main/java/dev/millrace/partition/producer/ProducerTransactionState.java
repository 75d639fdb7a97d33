package dev.millrace.partition.producer;

import dev.millrace.record.Batch;
import dev.millrace.record.TransactionMarker;

/**
 * The state of a producer's transactions in one partition. Each number is -1 for none.
 *
 * @param firstOffset the first offset of the open transaction
 * @param lastDecisionPosition the position in the coordinator's log up to which the producer's
 *     decisions have been applied here
 */
record ProducerTransactionState(
    long firstOffset,
    long lastDecisionPosition,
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
        Math.max(lastDecisionPosition, marker.decisionPosition()),
        batch.baseOffset(),
        batch.maxTimestamp(),
        Math.max(coordinatorEpoch, marker.coordinatorEpoch()));
  }

  /**
   * A verification shows that all earlier markers have been applied, which helps where the last one
   * has expired.
   */
  ProducerTransactionState verifiedAt(long position) {
    return new ProducerTransactionState(
        firstOffset,
        Math.max(lastDecisionPosition, position - 1),
        markerOffset,
        markerTimestamp,
        coordinatorEpoch);
  }

  ProducerTransactionState closed() {
    return withFirstOffset(NONE);
  }

  private ProducerTransactionState withFirstOffset(long offset) {
    return new ProducerTransactionState(
        offset, lastDecisionPosition, markerOffset, markerTimestamp, coordinatorEpoch);
  }
}
