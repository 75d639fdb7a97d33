package dev.millrace.filter;

/** A filter that cannot be used, with a message for its author. */
public final class InvalidExpressionException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  InvalidExpressionException(String reason) {
    super(reason, null, false, false);
  }
}
