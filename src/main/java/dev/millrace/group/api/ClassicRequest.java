package dev.millrace.group.api;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The calls of the classic protocol. */
public interface ClassicRequest {
  /**
   * Answered when the next generation is formed.
   *
   * @param idFirst a new member is first only told its id, so that its retries leave no ghosts
   * @param canSkipAssignment a returning static leader can be told that it need not assign
   */
  record Join(
      String groupId,
      Claim claim,
      Caller client,
      int sessionTimeoutMs,
      int rebalanceTimeoutMs,
      String protocolType,
      List<Offer> offers,
      boolean idFirst,
      boolean canSkipAssignment)
      implements GroupRequest<JoinAnswer> {}

  /** A protocol that a member speaks, with what the leader should know if it is chosen. */
  record Offer(String protocol, Bytes metadata) {}

  sealed interface JoinAnswer {
    record RetryAs(String memberId) implements JoinAnswer {}

    /** Only the leader is told the peers. */
    record Joined(
        int generation,
        String protocolType,
        String protocol,
        String leaderId,
        String memberId,
        List<Peer> peers,
        boolean skipAssignment)
        implements JoinAnswer {}
  }

  record Peer(String memberId, @Nullable String instanceId, Bytes metadata) {}

  /** Answered once the leader has sent the {@code assignments}, which go by member id. */
  record Sync(
      String groupId,
      Claim claim,
      @Nullable String protocolType,
      @Nullable String protocol,
      Map<String, Bytes> assignments)
      implements GroupRequest<Synced> {}

  record Synced(String protocolType, String protocol, Bytes assignment) {}

  record Heartbeat(String groupId, Claim claim) implements GroupRequest<Void> {}
}
