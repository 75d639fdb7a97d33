package dev.millrace.broker.group;

import dev.millrace.group.api.WebMemberClaim;
import dev.millrace.model.Principal;
import io.vertx.core.Future;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A WebSocket subscription's membership of a group. Offsets map a partition to its next offset. */
public interface WebMembership {
  /**
   * Completes once the offsets are as durable as an acknowledged record. Fails with {@code
   * FENCED_MEMBER_EPOCH}, and stores nothing, unless the member is assigned every one of the
   * partitions.
   */
  Future<Void> commit(Map<Integer, Long> offsets, Map<Integer, String> metadata);

  default Future<Void> commit(Map<Integer, Long> offsets) {
    return commit(offsets, Map.of());
  }

  /**
   * Commits, then gives up the partitions that were revoked; {@link WebMemberListener#assigned}
   * follows. If the commit fails, nothing is given up.
   */
  Future<Void> release(Map<Integer, Long> offsets, Map<Integer, String> metadata);

  default Future<Void> release(Map<Integer, Long> offsets) {
    return release(offsets, Map.of());
  }

  /** Has the group give all of the topic's partitions to one member, or share them out again. */
  Future<Void> setTopicUndivided(boolean isUndivided);

  /**
   * Who the member is as of its latest assignment, for commits in transactions. Null while it has
   * no lease.
   */
  @Nullable WebMemberClaim claim();

  /** Goes on under the same user's new credential. */
  void renew(Principal renewed);

  /** Leaves the group, which rebalances at once. The listener is not called again. Idempotent. */
  void leave();
}
