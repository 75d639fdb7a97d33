package dev.millrace.cli.common;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ExitCode;

/** Ends a command with one line on standard error. */
public final class CommandException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final int exitCode;

  /** Exits with 1. */
  public CommandException(String message) {
    this(message, null);
  }

  public CommandException(String message, @Nullable Throwable cause) {
    this(message, cause, ExitCode.SOFTWARE);
  }

  private CommandException(String message, @Nullable Throwable cause, int exitCode) {
    super(message, cause);
    this.exitCode = exitCode;
  }

  /** A usage error: exits with 2, and points to the command's help. */
  public static CommandException usage(String message) {
    return new CommandException(message, null, ExitCode.USAGE);
  }

  public int exitCode() {
    return exitCode;
  }
}
