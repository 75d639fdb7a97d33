package dev.millrace.cli.common;

/** The reader of standard output has closed it, as {@code head} does. The command ends quietly. */
public final class BrokenPipeException extends RuntimeException {
  private static final long serialVersionUID = 1;

  BrokenPipeException(Throwable cause) {
    super(cause);
  }
}
