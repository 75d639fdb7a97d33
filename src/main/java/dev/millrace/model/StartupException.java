package dev.millrace.model;

import java.nio.file.Path;

/** The node cannot start. The message is one line that names the cause and what to change. */
public final class StartupException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private boolean isCuredByRestart;
  private boolean isRemoval;

  public StartupException(String message) {
    super(message);
  }

  public StartupException(String message, Throwable cause) {
    super(message, cause);
  }

  /** The node has changed its folder, and can go on only as a new incarnation. */
  public static StartupException curedByRestart(String message) {
    var failure = new StartupException(message);
    failure.isCuredByRestart = true;
    return failure;
  }

  public boolean isCuredByRestart() {
    return isCuredByRestart;
  }

  /** An operator has taken the node out of its cluster. */
  public static StartupException removal(String message) {
    var failure = new StartupException(message);
    failure.isRemoval = true;
    return failure;
  }

  public boolean isRemoval() {
    return isRemoval;
  }

  public static StartupException laterFormat(Path file, Object found, int readable) {
    return new StartupException(
        "%s has format %s, from a later release; this one reads format %d"
            .formatted(file, found, readable));
  }
}
