package dev.millrace.group.consumer;

import dev.millrace.group.api.ConsumerGroupHeartbeat;
import dev.millrace.group.api.MemberIdAndEpoch;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import org.jspecify.annotations.Nullable;

/** Rejects a ConsumerGroupHeartbeat that is invalid whatever the state of its group. */
public final class HeartbeatValidator {
  private static final int MAX_ID_LENGTH = 1024;

  private HeartbeatValidator() {}

  public static void validate(ConsumerGroupHeartbeat request) {
    MemberIdAndEpoch claim = request.claim();
    require(!request.groupId().isBlank(), "The group id must not be empty");
    require(!isBlank(claim.instanceId()), "The instance id must not be empty");
    require(!isBlank(request.rackId()), "The rack id must not be empty");
    require(claim.memberId().length() <= MAX_ID_LENGTH, "The member id is too long");
    require(
        claim.epoch() >= ConsumerGroupHeartbeat.STATIC_LEAVE_EPOCH,
        "The member epoch must be -2 or more");
    if (claim.epoch() == ConsumerGroupHeartbeat.JOIN_EPOCH) {
      // Kafka asks for every field. librdkafka can rejoin without them, and this error ends it.
      require(
          request.hasSubscription() || !claim.memberId().isEmpty(),
          "A joining member must give its topics or a pattern");
    } else {
      require(!claim.memberId().isEmpty(), "The member id must not be empty");
      require(
          claim.epoch() != ConsumerGroupHeartbeat.STATIC_LEAVE_EPOCH || claim.instanceId() != null,
          "Only a member with an instance id can leave for a while");
    }
    String assignor = request.assignor();
    if (assignor != null
        && !assignor.equals(TargetAssignment.UNIFORM)
        && !assignor.equals(TargetAssignment.RANGE)) {
      throw new BrokerException(
          ErrorCode.UNSUPPORTED_ASSIGNOR,
          "There is no assignor '%s'; set group.remote.assignor to %s or %s"
              .formatted(assignor, TargetAssignment.UNIFORM, TargetAssignment.RANGE));
    }
    if (request.pattern() != null) {
      TopicPattern.compile(request.pattern());
    }
  }

  private static boolean isBlank(@Nullable String text) {
    return text != null && text.isBlank();
  }

  private static void require(boolean condition, String message) {
    if (!condition) {
      throw new BrokerException(ErrorCode.INVALID_REQUEST, message);
    }
  }
}
