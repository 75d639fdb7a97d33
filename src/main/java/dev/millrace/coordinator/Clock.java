package dev.millrace.coordinator;

/** The time, as the coordinator is told it. */
public interface Clock {
  /** Never jumps: for timeouts. */
  long steadyMs();

  /** For what is stored. */
  long wallMs();
}
