package dev.millrace.kafka.net;

/** A request that cannot be understood. The protocol has no answer to it but to hang up. */
public final class BadFrame extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public BadFrame(String message) {
    super(message, null, false, false);
  }
}
