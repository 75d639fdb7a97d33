package dev.millrace.transaction.api;

import dev.millrace.model.WireId;

/** The state of an id's latest transaction. The ordinal is stored, so the order must not change. */
public enum TransactionPhase {
  @WireId(0)
  EMPTY,
  @WireId(1)
  ONGOING,
  /** Decided, and the markers are being written. */
  @WireId(2)
  PREPARE_COMMIT,
  @WireId(3)
  PREPARE_ABORT,
  @WireId(4)
  COMPLETE_COMMIT,
  @WireId(5)
  COMPLETE_ABORT;

  public boolean isPreparing() {
    return this == PREPARE_COMMIT || this == PREPARE_ABORT;
  }

  public boolean isDecided() {
    return this != EMPTY && this != ONGOING;
  }

  public boolean commits() {
    return this == PREPARE_COMMIT || this == COMPLETE_COMMIT;
  }
}
