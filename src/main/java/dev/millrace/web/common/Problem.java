package dev.millrace.web.common;

import dev.millrace.filter.BadFilter;
import dev.millrace.json.JsonWriter;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;

/** An error as web clients are told of it. {@code status} is HTTP's. */
public record Problem(int status, String code, String message) {
  private static final int UNAVAILABLE = 503;

  public static Problem of(Throwable failure) {
    if (failure instanceof BadFilter) {
      return new Problem(400, "bad_filter", String.valueOf(failure.getMessage()));
    }
    Refusal refusal = Refusal.of(failure);
    String message = refusal.getMessage();
    if (refusal.code().passes()) {
      return new Problem(UNAVAILABLE, "unavailable", message);
    }
    return switch (refusal.code()) {
      case UNKNOWN_TOPIC_OR_PARTITION, UNKNOWN_TOPIC_ID, INCONSISTENT_TOPIC_ID ->
          new Problem(404, "unknown_topic", message);
      case THROTTLING_QUOTA_EXCEEDED -> new Problem(429, "unauthorized", message);
      case SASL_AUTHENTICATION_FAILED -> new Problem(401, "unauthorized", message);
      case CLUSTER_AUTHORIZATION_FAILED,
          GROUP_AUTHORIZATION_FAILED,
          TOPIC_AUTHORIZATION_FAILED,
          TRANSACTIONAL_ID_AUTHORIZATION_FAILED ->
          new Problem(403, "forbidden", message);
      case GROUP_ID_NOT_FOUND -> new Problem(404, "unknown_group", message);
      case NON_EMPTY_GROUP -> new Problem(409, "group_in_use", message);
      case TOPIC_ALREADY_EXISTS -> new Problem(409, "topic_exists", message);
      case OFFSET_OUT_OF_RANGE -> new Problem(400, "offset_out_of_range", message);
      case FENCED_MEMBER_EPOCH, STALE_MEMBER_EPOCH, UNKNOWN_MEMBER_ID ->
          new Problem(409, "not_owner", message);
      case MESSAGE_TOO_LARGE, GROUP_MAX_SIZE_REACHED, INVALID_COMMIT_OFFSET_SIZE ->
          new Problem(413, "too_large", message);
      case KAFKA_STORAGE_ERROR, REBALANCE_IN_PROGRESS ->
          new Problem(UNAVAILABLE, "unavailable", message);
      case UNKNOWN_SERVER_ERROR, CORRUPT_MESSAGE -> new Problem(500, "internal", message);
      default -> new Problem(400, "bad_request", message);
    };
  }

  public static Refusal badRequest(String message) {
    return new Refusal(ErrorCode.INVALID_REQUEST, message);
  }

  public static Refusal tooLarge(String message) {
    return new Refusal(ErrorCode.MESSAGE_TOO_LARGE, message);
  }

  public static Problem overQuota(int waitMs) {
    return new Problem(
        429, "unavailable", "This user is over its quota of bytes; try again in " + waitMs + " ms");
  }

  public boolean isRetryable() {
    return status == UNAVAILABLE;
  }

  public JsonWriter writeFields(JsonWriter json) {
    return json.field("code", code).field("message", message);
  }

  public static Refusal unauthorized(String message) {
    return new Refusal(ErrorCode.SASL_AUTHENTICATION_FAILED, message);
  }
}
