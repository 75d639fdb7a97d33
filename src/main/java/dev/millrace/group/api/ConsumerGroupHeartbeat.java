package dev.millrace.group.api;

import dev.millrace.model.PartitionId;
import dev.millrace.model.Principal;
import dev.millrace.model.WireId;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The only request of the consumer group protocol (KIP-848). A null field is unchanged.
 *
 * @param pattern a regular expression for further topics, or "" for none
 * @param owned the partitions that the consumer is reading
 * @param principal the pattern matches only topics that this user may describe; the broker sets it
 *     when authorization is on
 */
@WireId(343)
public record ConsumerGroupHeartbeat(
    String groupId,
    MemberIdAndEpoch claim,
    ClientInfo client,
    @Nullable String rackId,
    @Nullable Integer rebalanceTimeoutMs,
    @Nullable List<String> topics,
    @Nullable String pattern,
    @Nullable String assignor,
    @Nullable Set<PartitionId> owned,
    @Nullable Principal principal)
    implements GroupRequest<ConsumerGroupHeartbeat.HeartbeatResult> {

  /** The epoch with which a member joins. */
  public static final int JOIN_EPOCH = 0;

  /** The epoch with which a static member leaves, and keeps its partitions for its return. */
  public static final int STATIC_LEAVE_EPOCH = -2;

  /** {@code partitions} is the member's whole assignment, or null if the member has it already. */
  public record HeartbeatResult(
      String memberId, int epoch, int intervalMs, @Nullable Set<PartitionId> partitions) {}

  public ConsumerGroupHeartbeat(
      String groupId,
      MemberIdAndEpoch claim,
      ClientInfo client,
      @Nullable String rackId,
      @Nullable Integer rebalanceTimeoutMs,
      @Nullable List<String> topics,
      @Nullable String pattern,
      @Nullable String assignor,
      @Nullable Set<PartitionId> owned) {
    this(
        groupId, claim, client, rackId, rebalanceTimeoutMs, topics, pattern, assignor, owned, null);
  }

  public boolean hasSubscription() {
    return topics != null || pattern != null;
  }

  public ConsumerGroupHeartbeat withPrincipal(Principal user) {
    return new ConsumerGroupHeartbeat(
        groupId, claim, client, rackId, rebalanceTimeoutMs, topics, pattern, assignor, owned, user);
  }
}
