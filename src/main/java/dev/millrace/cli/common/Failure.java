package dev.millrace.cli.common;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ExitCode;

/** Ends a command with one line on standard error. */
public final class Failure extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final int exitCode;

  /** Exits with 1. */
  public Failure(String message) {
    this(message, null);
  }

  public Failure(String message, @Nullable Throwable cause) {
    this(message, cause, ExitCode.SOFTWARE);
  }

  private Failure(String message, @Nullable Throwable cause, int exitCode) {
    super(message, cause);
    this.exitCode = exitCode;
  }

  /** Exits with 2, and points to the command's help. */
  public static Failure wrongCall(String message) {
    return new Failure(message, null, ExitCode.USAGE);
  }

  public int exitCode() {
    return exitCode;
  }
}
