package dev.millrace.transaction;

/** Where a coordinator leaves the work that it cannot do itself. */
interface Outbox {
  void store(Entry entry);

  /** Where the next entry will lie in the log. */
  long position();

  /**
   * Asks for a marker in each part, once all that was stored is safe. {@link Coordinator#delivered}
   * follows when all of them have it.
   */
  void deliver(Decision decision);

  /** A line for the operator. */
  void report(String text);
}
