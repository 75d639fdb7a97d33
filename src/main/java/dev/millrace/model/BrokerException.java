package dev.millrace.model;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A request's failure, with an error code and a message for the user. It is expected, so it has no
 * stack trace.
 */
public class BrokerException extends RuntimeException {
  private static final long serialVersionUID = 1L;
  private static final Logger LOG = LoggerFactory.getLogger(BrokerException.class);

  private final ErrorCode code;
  private final String reason;

  public BrokerException(ErrorCode code, String reason) {
    super(reason, null, false, false);
    this.code = code;
    this.reason = reason;
  }

  /** The error to give a client for any failure. Any other exception is a bug, and is logged. */
  public static BrokerException of(Throwable failure) {
    if (failure instanceof BrokerException error) {
      return error;
    }
    LOG.error("Unexpected failure", failure);
    return new BrokerException(
        ErrorCode.UNKNOWN_SERVER_ERROR, "The broker failed; its log has the cause");
  }

  public final ErrorCode code() {
    return code;
  }

  @Override
  public String getMessage() {
    return reason;
  }
}
