package dev.millrace.partition.producer;

import dev.millrace.record.Batch;
import dev.millrace.record.TransactionMarker;

/**
 * The state of a producer's transactions in one partition. Each number is -1 for none.
 *
 * @param firstOffset the first offset of the open transaction
 * @param lastDecision the position in the coordinator's log up to which the producer's decisions
 *     have been applied here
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

  /** A verification implies the last decision, which helps where the last marker has expired. */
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
