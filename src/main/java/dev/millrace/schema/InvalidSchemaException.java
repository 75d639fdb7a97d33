package dev.millrace.schema;

/** A schema's text is wrong, for the reason in the message. */
public final class InvalidSchemaException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public InvalidSchemaException(String reason) {
    super(reason, null, false, false);
  }
}
