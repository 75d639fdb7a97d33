package dev.millrace.web.common;

import dev.millrace.filter.InvalidExpressionException;
import dev.millrace.json.JsonWriter;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;

/** An error as web clients receive it. {@code status} is the HTTP status. */
public record WebError(int status, String code, String message) {
  private static final int UNAVAILABLE = 503;

  public static WebError of(Throwable failure) {
    if (failure instanceof InvalidExpressionException) {
      return new WebError(400, "bad_filter", String.valueOf(failure.getMessage()));
    }
    BrokerException exception = BrokerException.of(failure);
    String message = exception.getMessage();
    if (exception.code().isRetriable()) {
      return new WebError(UNAVAILABLE, "unavailable", message);
    }
    return switch (exception.code()) {
      case UNKNOWN_TOPIC_OR_PARTITION, UNKNOWN_TOPIC_ID, INCONSISTENT_TOPIC_ID ->
          new WebError(404, "unknown_topic", message);
      case THROTTLING_QUOTA_EXCEEDED -> new WebError(429, "unauthorized", message);
      case SASL_AUTHENTICATION_FAILED -> new WebError(401, "unauthorized", message);
      case CLUSTER_AUTHORIZATION_FAILED,
          GROUP_AUTHORIZATION_FAILED,
          TOPIC_AUTHORIZATION_FAILED,
          TRANSACTIONAL_ID_AUTHORIZATION_FAILED ->
          new WebError(403, "forbidden", message);
      case GROUP_ID_NOT_FOUND -> new WebError(404, "unknown_group", message);
      case NON_EMPTY_GROUP -> new WebError(409, "group_in_use", message);
      case TOPIC_ALREADY_EXISTS -> new WebError(409, "topic_exists", message);
      case OFFSET_OUT_OF_RANGE -> new WebError(400, "offset_out_of_range", message);
      case FENCED_MEMBER_EPOCH, STALE_MEMBER_EPOCH, UNKNOWN_MEMBER_ID ->
          new WebError(409, "not_owner", message);
      case MESSAGE_TOO_LARGE, GROUP_MAX_SIZE_REACHED, INVALID_COMMIT_OFFSET_SIZE ->
          new WebError(413, "too_large", message);
      case KAFKA_STORAGE_ERROR, REBALANCE_IN_PROGRESS ->
          new WebError(UNAVAILABLE, "unavailable", message);
      case UNKNOWN_SERVER_ERROR, CORRUPT_MESSAGE -> new WebError(500, "internal", message);
      default -> new WebError(400, "bad_request", message);
    };
  }

  public static BrokerException badRequest(String message) {
    return new BrokerException(ErrorCode.INVALID_REQUEST, message);
  }

  public static BrokerException tooLarge(String message) {
    return new BrokerException(ErrorCode.MESSAGE_TOO_LARGE, message);
  }

  public static WebError overQuota(int waitMs) {
    return new WebError(
        429, "unavailable", "This user is over its quota of bytes; try again in " + waitMs + " ms");
  }

  public boolean isRetryable() {
    return status == UNAVAILABLE;
  }

  public JsonWriter writeFields(JsonWriter json) {
    return json.field("code", code).field("message", message);
  }

  public static BrokerException unauthorized(String message) {
    return new BrokerException(ErrorCode.SASL_AUTHENTICATION_FAILED, message);
  }
}
