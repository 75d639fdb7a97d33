package dev.millrace.partition;

import dev.millrace.record.Batch;
import dev.millrace.record.Marker;

/**
 * Where a producer stands with its transactions in one partition. Each number is -1 for none.
 *
 * @param openedAt the first offset of its open transaction
 * @param decided the position in the coordinator's log up to which its decisions are over here
 */
record Transacting(
    long openedAt, long decided, long markerOffset, long markerTimestamp, int coordinatorEpoch) {
  private static final int NONE = -1;

  static final Transacting NEVER = new Transacting(NONE, NONE, NONE, NONE, NONE);

  boolean isOpen() {
    return openedAt != NONE;
  }

  boolean hasMarker() {
    return markerOffset != NONE;
  }

  Transacting afterRecords(Batch batch) {
    return batch.isTransactional() && !isOpen() ? withOpenedAt(batch.baseOffset()) : this;
  }

  Transacting afterMarker(Batch batch, Marker marker) {
    return new Transacting(
        NONE,
        Math.max(decided, marker.decision()),
        batch.baseOffset(),
        batch.maxTimestamp(),
        Math.max(coordinatorEpoch, marker.coordinatorEpoch()));
  }

  /** A voucher tells what the last marker would, where that has been forgotten. */
  Transacting vouchedAt(long position) {
    return new Transacting(
        openedAt, Math.max(decided, position - 1), markerOffset, markerTimestamp, coordinatorEpoch);
  }

  Transacting closed() {
    return withOpenedAt(NONE);
  }

  private Transacting withOpenedAt(long offset) {
    return new Transacting(offset, decided, markerOffset, markerTimestamp, coordinatorEpoch);
  }
}
