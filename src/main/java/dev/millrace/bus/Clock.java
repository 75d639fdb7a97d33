package dev.millrace.bus;

/** A source of time for logic that enforces timeouts. */
public interface Clock {
  /** Monotonic, for timeouts. */
  long monotonicMs();

  /** Wall-clock time, for timestamps that are stored. */
  long wallMs();
}
