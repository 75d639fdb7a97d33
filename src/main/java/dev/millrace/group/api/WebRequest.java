package dev.millrace.group.api;

import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The calls that a node makes for one of its WebSocket members. Offsets go by partition. */
public interface WebRequest {
  /** How long a {@link Poll} waits for news. */
  long POLL_MS = 2_000;

  /** How long a member may deliver after it sent a request that was then answered. */
  long LEASE_MS = 8_000;

  /** Answered with the member's id. A repeat of the {@code ticket} makes no second member. */
  record Enter(
      String groupId,
      UUID ticket,
      UUID topicId,
      @Nullable String name,
      @Nullable String filter,
      String clientHost)
      implements GroupRequest<String> {}

  /** Renews the lease. Answered as soon as the news differs from the version that was seen. */
  record Poll(String groupId, String memberId, long seenVersion) implements GroupRequest<News> {
    @Override
    public long patienceMs() {
      return POLL_MS + USUAL_PATIENCE_MS;
    }
  }

  /**
   * Where a member stands.
   *
   * @param decision counts the assignments made; 0 until the first
   * @param held includes the partitions that are being revoked
   */
  record News(
      long version,
      long decision,
      List<Integer> held,
      List<Integer> revoking,
      Map<Integer, Long> committed) {}

  /**
   * Stores all of the offsets or none; with {@code release}, also ends the revocation.
   *
   * @param sequence grows with each of a member's, from 1, so that a late one undoes nothing
   */
  record Progress(
      String groupId, String memberId, long sequence, Map<Integer, Long> offsets, boolean release)
      implements GroupRequest<Void> {}
}
