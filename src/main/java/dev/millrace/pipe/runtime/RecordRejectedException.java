package dev.millrace.pipe.runtime;

/** At least one of the records can never be delivered, and none of them was. */
public final class RecordRejectedException extends Exception {
  private static final long serialVersionUID = 1L;

  public RecordRejectedException(String reason) {
    super(reason, null, false, false);
  }
}
