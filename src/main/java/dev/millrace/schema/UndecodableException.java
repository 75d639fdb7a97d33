package dev.millrace.schema;

/** A payload does not fit its schema. It is expected, so it has no stack trace. */
public final class UndecodableException extends Exception {
  private static final long serialVersionUID = 1L;

  /** The reason completes "The payload does not fit its schema: ". */
  public UndecodableException(String reason) {
    super(reason, null, false, false);
  }
}
