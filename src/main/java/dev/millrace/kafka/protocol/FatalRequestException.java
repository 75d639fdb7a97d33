package dev.millrace.kafka.protocol;

/** A request that cannot be understood. The protocol has no answer to it but to hang up. */
public final class FatalRequestException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public FatalRequestException(String message) {
    super(message, null, false, false);
  }
}
