package dev.millrace.transaction;

/** Where a coordinator leaves the work that it cannot do itself. */
interface TransactionEffects {
  void store(TransactionLogRecord entry);

  /** Where the next entry will lie in the log. */
  long position();

  /**
   * Asks for a marker in each part, once all that was stored is safe. {@link
   * TransactionCoordinator#onMarkersWritten} follows when all of them have it.
   */
  void writeMarkers(TransactionDecision decision);

  /** A line for the operator. */
  void report(String text);
}
