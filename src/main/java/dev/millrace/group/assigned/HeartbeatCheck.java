package dev.millrace.group.assigned;

import dev.millrace.group.api.Claim;
import dev.millrace.group.api.ConsumerHeartbeat;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Refusal;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Refuses a heartbeat that makes no sense in any group. */
public final class HeartbeatCheck {
  private static final int MAX_ID_LENGTH = 1024;

  private HeartbeatCheck() {}

  public static void check(ConsumerHeartbeat request) {
    Claim claim = request.claim();
    require(!request.groupId().isBlank(), "The group id must not be empty");
    require(!isBlank(claim.instanceId()), "The instance id must not be empty");
    require(!isBlank(request.rackId()), "The rack id must not be empty");
    require(claim.memberId().length() <= MAX_ID_LENGTH, "The member id is too long");
    require(claim.epoch() >= ConsumerHeartbeat.AWAY, "The member epoch must be -2 or more");
    if (claim.epoch() == ConsumerHeartbeat.JOINING) {
      Set<PartitionId> owned = request.owned();
      require(
          request.rebalanceTimeoutMs() != null, "A joining member must give its rebalance timeout");
      require(owned != null && owned.isEmpty(), "A joining member must say that it owns nothing");
      require(
          request.topics() != null || request.pattern() != null,
          "A joining member must give its topics or a pattern");
    } else {
      require(!claim.memberId().isEmpty(), "The member id must not be empty");
      require(
          claim.epoch() != ConsumerHeartbeat.AWAY || claim.instanceId() != null,
          "Only a member with an instance id can leave for a while");
    }
    String assignor = request.assignor();
    if (assignor != null && !assignor.equals(Targets.UNIFORM) && !assignor.equals(Targets.RANGE)) {
      throw new Refusal(
          ErrorCode.UNSUPPORTED_ASSIGNOR,
          "There is no assignor '%s'; set group.remote.assignor to %s or %s"
              .formatted(assignor, Targets.UNIFORM, Targets.RANGE));
    }
    if (request.pattern() != null) {
      TopicPattern.compile(request.pattern());
    }
  }

  private static boolean isBlank(@Nullable String text) {
    return text != null && text.isBlank();
  }

  private static void require(boolean holds, String otherwise) {
    if (!holds) {
      throw new Refusal(ErrorCode.INVALID_REQUEST, otherwise);
    }
  }
}
