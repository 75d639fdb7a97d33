package dev.millrace.group.api;

import dev.millrace.model.WireId;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The requests of the classic group protocol. */
public interface ClassicGroupRequest {
  /**
   * Completes when the next generation is formed.
   *
   * @param requireKnownMemberId a new member first gets only its id (KIP-394), so that its retries
   *     leave no dead members
   * @param canSkipAssignment a returning static leader can be told that it need not assign
   *     (KIP-814)
   */
  @WireId(300)
  record JoinGroup(
      String groupId,
      MemberIdAndEpoch claim,
      ClientInfo client,
      int sessionTimeoutMs,
      int rebalanceTimeoutMs,
      String protocolType,
      List<MemberProtocol> protocols,
      boolean requireKnownMemberId,
      boolean canSkipAssignment)
      implements GroupRequest<JoinGroupResult> {}

  /**
   * A protocol that a member supports, with the metadata that the leader gets if it is selected.
   */
  record MemberProtocol(String protocol, OpaqueBytes metadata) {}

  sealed interface JoinGroupResult {
    @WireId(0)
    record MemberIdRequired(String memberId) implements JoinGroupResult {}

    /** Only the leader gets the {@code members}. */
    @WireId(1)
    record Joined(
        int generation,
        String protocolType,
        String protocol,
        String leaderId,
        String memberId,
        List<JoinedMember> members,
        boolean skipAssignment)
        implements JoinGroupResult {}
  }

  record JoinedMember(String memberId, @Nullable String instanceId, OpaqueBytes metadata) {}

  /** Completes once the leader has sent the {@code assignments}, which are keyed by member id. */
  @WireId(301)
  record SyncGroup(
      String groupId,
      MemberIdAndEpoch claim,
      @Nullable String protocolType,
      @Nullable String protocol,
      Map<String, OpaqueBytes> assignments)
      implements GroupRequest<SyncGroupResult> {}

  record SyncGroupResult(String protocolType, String protocol, OpaqueBytes assignment) {}

  @WireId(302)
  record Heartbeat(String groupId, MemberIdAndEpoch claim) implements GroupRequest<Void> {}
}
