package dev.millrace.cli.common;

/** Nobody reads standard output any more, as after {@code | head}. It ends a command quietly. */
public final class BrokenPipeException extends RuntimeException {
  private static final long serialVersionUID = 1;

  BrokenPipeException(Throwable cause) {
    super(cause);
  }
}
