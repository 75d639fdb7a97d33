package dev.millrace.bus;

/** The time, for logic that times others out. */
public interface Clock {
  /** Never jumps: for timeouts. */
  long monotonicMs();

  /** For what is stored. */
  long wallMs();
}
