package dev.millrace.transaction.api;

/** How far an id's latest transaction has come. A phase is stored as its place here. */
public enum TransactionPhase {
  EMPTY,
  ONGOING,
  /** Decided, and its markers are on their way. */
  PREPARE_COMMIT,
  PREPARE_ABORT,
  COMPLETE_COMMIT,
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
