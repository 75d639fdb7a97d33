package dev.millrace.broker;

import io.vertx.core.Future;
import java.util.Map;

/** A WebSocket subscription's place in a group. Offsets map a partition to its next offset. */
public interface Membership {
  /**
   * Completes once the offsets are as safe as a record. Fails with {@code FENCED_MEMBER_EPOCH}, and
   * stores nothing, if the member does not hold every one of the partitions.
   */
  Future<Void> commit(Map<Integer, Long> offsets);

  /**
   * Commits, then gives up the partitions that were revoked; {@link MemberListener#assigned}
   * follows. If the commit fails, nothing is given up.
   */
  Future<Void> release(Map<Integer, Long> offsets);

  /** Hands the partitions on at once. The listener hears no more. It may be called again. */
  void leave();
}
