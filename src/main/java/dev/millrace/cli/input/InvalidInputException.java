package dev.millrace.cli.input;

/** A line that cannot be made into a record, with a message for its author. */
public final class InvalidInputException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public InvalidInputException(long line, String cause) {
    super("line " + line + ": " + cause, null, false, false);
  }
}
