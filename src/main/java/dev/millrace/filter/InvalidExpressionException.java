package dev.millrace.filter;

/** A filter or map that cannot be compiled, with a message for its author. */
public final class InvalidExpressionException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  InvalidExpressionException(String reason) {
    super(reason, null, false, false);
  }
}
