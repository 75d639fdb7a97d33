package dev.millrace.transaction;

/** The I/O that a coordinator causes, behind an interface so that a simulation can replace it. */
interface TransactionEffects {
  void store(TransactionLogRecord record);

  /** The position of the next record in the transaction log. */
  long position();

  /**
   * Writes a marker to each participant, once all stored records are committed. {@link
   * TransactionCoordinator#onMarkersWritten} is called when all of them have it.
   */
  void writeMarkers(TransactionDecision decision);

  /** Logs a line for the operator. */
  void report(String text);
}
