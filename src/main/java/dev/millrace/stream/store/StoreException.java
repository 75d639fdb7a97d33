package dev.millrace.stream.store;

import org.jspecify.annotations.Nullable;

/** The store is damaged, out of room or closed. It is a cache, so the cure is to start afresh. */
public final class StoreException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public StoreException(String reason, @Nullable Throwable cause) {
    super(reason, cause);
  }

  StoreException(Throwable cause) {
    this(String.valueOf(cause.getMessage()), cause);
  }
}
