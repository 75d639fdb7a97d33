package dev.millrace.audit;

import dev.millrace.model.ErrorCode;

/** What became of an attempt. */
public enum Outcome {
  DONE,
  /** It was allowed, and all was as asked already. */
  UNCHANGED,
  /** It was a dry run. */
  VALIDATED,
  /** It was allowed, and did not take effect. */
  FAILED,
  /** It was allowed, and no sure answer came, so it may have taken effect. */
  UNKNOWN,
  REFUSED;

  static Outcome of(ErrorCode error) {
    return switch (error) {
      case CLUSTER_AUTHORIZATION_FAILED,
          GROUP_AUTHORIZATION_FAILED,
          TOPIC_AUTHORIZATION_FAILED,
          TRANSACTIONAL_ID_AUTHORIZATION_FAILED,
          SASL_AUTHENTICATION_FAILED ->
          REFUSED;
      // A leader or coordinator gives these also for a change that is in its log already.
      case NOT_COORDINATOR,
          COORDINATOR_NOT_AVAILABLE,
          NOT_LEADER_OR_FOLLOWER,
          KAFKA_STORAGE_ERROR,
          REQUEST_TIMED_OUT,
          UNKNOWN_SERVER_ERROR ->
          UNKNOWN;
      default -> FAILED;
    };
  }
}
