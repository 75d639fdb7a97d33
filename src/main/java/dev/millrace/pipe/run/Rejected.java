package dev.millrace.pipe.run;

/** At least one of the records can never be delivered, and none of them was. */
public final class Rejected extends Exception {
  private static final long serialVersionUID = 1L;

  public Rejected(String reason) {
    super(reason, null, false, false);
  }
}
