package dev.millrace.cli.input;

/**
 * Input that cannot be turned into a record. The message names the line, and is meant for the user.
 */
public final class InvalidInputException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public InvalidInputException(long line, String cause) {
    super("line " + line + ": " + cause, null, false, false);
  }
}
