package dev.millrace.log.state;

import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Whether a log is closed, and whether it is offline. Neither is ever undone: only opening the log
 * again, which runs recovery, makes it writable.
 */
public final class LogStatus {
  private static final Logger LOG = LoggerFactory.getLogger(LogStatus.class);

  private final Path folder;
  private boolean closed;
  private boolean deleted;

  /** Null unless the log is offline. */
  private @Nullable Throwable failure;

  LogStatus(Path folder) {
    this.folder = folder;
  }

  /** The error for a request that reaches a closed log. */
  public static BrokerException closedError() {
    return new BrokerException(
        ErrorCode.NOT_LEADER_OR_FOLLOWER, "The partition is closed on this node");
  }

  public boolean isClosed() {
    return closed;
  }

  public boolean isDeleted() {
    return deleted;
  }

  public boolean isOffline() {
    return failure != null;
  }

  /** Why the log is offline, or null if it is not. */
  public @Nullable Throwable failure() {
    return failure;
  }

  public boolean isWritable() {
    return !closed && failure == null;
  }

  public void requireWritable() throws IOException {
    if (!isWritable()) {
      throw new IOException(folder + (closed ? " is closed" : " is offline"), failure);
    }
  }

  /** Ends appends and reads. The final flush may still run. */
  public void close() {
    closed = true;
  }

  /** Ends flushes too, which would find no files to fsync. */
  public void markDeleted() {
    deleted = true;
    failure = closedError();
  }

  /**
   * Ends writes and flushes, because memory and disk may no longer agree. Reads continue. Only the
   * first cause is kept and logged.
   */
  public void takeOffline(Throwable cause) {
    if (failure == null) {
      failure = cause;
      LOG.error("{} is offline until the node restarts: {}", folder, cause.toString());
    }
  }
}
