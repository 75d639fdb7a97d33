package dev.millrace.group.api;

import dev.millrace.model.WireId;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The requests that a node sends for one of its WebSocket members. Offsets are keyed by partition
 * number.
 */
public interface WebMemberRequest {
  /** How long a {@link PollAssignment} waits for a change. */
  long POLL_MS = 2_000;

  /**
   * How long a member may deliver records, counted from when it sent its last successful request.
   */
  long LEASE_MS = 8_000;

  /**
   * The response is the member's id. A retry with the same {@code joinId} makes no second member.
   */
  @WireId(325)
  record JoinWebMember(
      String groupId,
      UUID joinId,
      UUID topicId,
      @Nullable String name,
      @Nullable String filter,
      String clientHost,
      int rebalanceTimeoutMs)
      implements GroupRequest<String> {}

  /**
   * A long poll that renews the lease. Completes as soon as the assignment's version differs from
   * {@code seenVersion}.
   */
  @WireId(314)
  record PollAssignment(String groupId, String memberId, long seenVersion)
      implements GroupRequest<WebAssignment> {
    @Override
    public long rpcTimeoutMs() {
      return POLL_MS + DEFAULT_TIMEOUT_MS;
    }
  }

  /**
   * A member's assignment, with the committed offsets of its partitions.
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
   * Stores all of the offsets or none. With {@code release}, also completes the revocation.
   *
   * @param sequence grows with each of a member's commits, from 1, so that a late one undoes
   *     nothing
   * @param assignmentEpoch of the last assignment that the member had received. A partition that
   *     has been away since may have a newer offset from another member
   * @param metadata to store with the offsets of some of the partitions
   */
  @WireId(315)
  record CommitWebOffsets(
      String groupId,
      String memberId,
      long sequence,
      long assignmentEpoch,
      Map<Integer, Long> offsets,
      boolean release,
      Map<Integer, String> metadata)
      implements GroupRequest<Void> {}

  /**
   * Has the group give all partitions of the member's topic to one member, for as long as it has
   * members on that topic. Only one that holds them all can take that back.
   */
  @WireId(318)
  record SetTopicUndivided(String groupId, String memberId, boolean isUndivided)
      implements GroupRequest<Void> {}
}
