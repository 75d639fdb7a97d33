package dev.millrace.client;

import org.jspecify.annotations.Nullable;

/** What the client's futures and subscriptions fail with. */
public final class MillraceException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** The kind of failure. Later releases may add kinds. */
  public enum Code {
    /** A name, a setting or a record is not valid. */
    BAD_REQUEST,
    UNKNOWN_TOPIC,
    UNKNOWN_GROUP,
    TOPIC_EXISTS,
    /** The group has members, and this needs it to have none. */
    GROUP_IN_USE,
    /** The partition is not, or no longer, this subscription's. */
    NOT_OWNER,
    OFFSET_OUT_OF_RANGE,
    TOO_LARGE,
    /** Too much is waiting in this client. Nothing was sent. */
    QUEUE_FULL,
    /** The credentials are missing or wrong. */
    UNAUTHORIZED,
    /** The user may not do this. */
    FORBIDDEN,
    /** One side uses TLS and the other does not, or the broker's certificate is not trusted. */
    TLS,
    /** No broker answered in time. A write may have been stored all the same. */
    UNAVAILABLE,
    /** The client or the subscription was closed. */
    CLOSED,
    OTHER
  }

  private final Code code;

  public MillraceException(Code code, String message) {
    this(code, message, null);
  }

  public MillraceException(Code code, String message, @Nullable Throwable cause) {
    super(message, cause);
    this.code = code;
  }

  public Code code() {
    return code;
  }

  /** Whether the same call may succeed later. */
  public boolean isRetryable() {
    return code == Code.UNAVAILABLE || code == Code.QUEUE_FULL;
  }
}
