package dev.millrace.pipe.run;

/** The target cannot take records now, whichever they are. */
public final class Unavailable extends Exception {
  private static final long serialVersionUID = 1L;

  private final long waitMs;

  /** {@code waitMs} is the least time to leave it alone. */
  public Unavailable(String reason, long waitMs) {
    super(reason, null, false, false);
    this.waitMs = waitMs;
  }

  long waitMs() {
    return waitMs;
  }
}
