package dev.millrace.group.api;

import dev.millrace.model.WireId;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The calls that a node makes for one of its WebSocket members. Offsets go by partition. */
public interface WebMemberRequest {
  /** How long a {@link PollAssignment} waits for news. */
  long POLL_MS = 2_000;

  /** How long a member may deliver after it sent a request that was then answered. */
  long LEASE_MS = 8_000;

  /** Answered with the member's id. A repeat of the {@code joinId} makes no second member. */
  @WireId(313)
  record JoinWebMember(
      String groupId,
      UUID joinId,
      UUID topicId,
      @Nullable String name,
      @Nullable String filter,
      String clientHost)
      implements GroupRequest<String> {}

  /** Renews the lease. Answered as soon as the news differs from the version that was seen. */
  @WireId(314)
  record PollAssignment(String groupId, String memberId, long seenVersion)
      implements GroupRequest<WebAssignment> {
    @Override
    public long rpcTimeoutMs() {
      return POLL_MS + DEFAULT_TIMEOUT_MS;
    }
  }

  /**
   * Where a member stands.
   *
   * @param assignmentEpoch counts the assignments made; 0 until the first
   * @param held includes the partitions that are being revoked
   */
  record WebAssignment(
      long version,
      long assignmentEpoch,
      List<Integer> held,
      List<Integer> revoking,
      Map<Integer, Long> committed) {}

  /**
   * Stores all of the offsets or none; with {@code release}, also ends the revocation.
   *
   * @param sequence grows with each of a member's, from 1, so that a late one undoes nothing
   */
  @WireId(315)
  record CommitWebOffsets(
      String groupId, String memberId, long sequence, Map<Integer, Long> offsets, boolean release)
      implements GroupRequest<Void> {}
}
