package dev.millrace.model;

import java.nio.file.Path;

/** The node cannot start. The message is one line that names the cause and what to change. */
public final class StartupException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public StartupException(String message) {
    super(message);
  }

  public StartupException(String message, Throwable cause) {
    super(message, cause);
  }

  public static StartupException laterFormat(Path file, Object found, int readable) {
    return new StartupException(
        "%s has format %s, from a later release; this one reads format %d"
            .formatted(file, found, readable));
  }
}
