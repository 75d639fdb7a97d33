package dev.millrace.log.util;

/**
 * Something that must always hold of a partition does not, which means a bug, or files that were
 * tampered with. The partition goes offline with this as the cause, so that the fault cannot
 * spread.
 */
public final class InvariantViolation extends IllegalStateException {
  private static final long serialVersionUID = 1L;

  /**
   * @param invariant what should hold, such as "log start offset <= log end offset"
   * @param values the values that break it
   */
  public InvariantViolation(String invariant, String values) {
    super("Invariant violated: " + invariant + " (" + values + ")");
  }
}
