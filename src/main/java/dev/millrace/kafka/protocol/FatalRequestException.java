package dev.millrace.kafka.protocol;

/**
 * Closes the connection: the request is malformed, or failed in a way for which the protocol has no
 * response.
 */
public final class FatalRequestException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public FatalRequestException(String message) {
    super(message, null, false, false);
  }
}
