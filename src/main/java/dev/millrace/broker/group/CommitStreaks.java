package dev.millrace.broker.group;

import dev.millrace.group.api.ConnectionId;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Tells a consumer from a tool where their requests are the same: a consumer goes on committing for
 * one group on one connection. Use it on one loop.
 */
final class CommitStreaks {
  private static final int CONSUMER_STREAK = 5;
  private static final long MAX_PAUSE_MS = 60_000;
  private static final int MAX_STREAKS = 10_000;

  /** A group id can be long, and a collision would only have a move summarised. */
  private record Committer(ConnectionId connection, int groupHash) {}

  private record Streak(long commits, long lastMs) {}

  /** In order of last use. */
  private final Map<Committer, Streak> streaks = new LinkedHashMap<>(16, 0.75f, true);

  /** Counts a commit, and returns whether it came from a consumer, by all appearances. */
  boolean add(ConnectionId connection, String groupId, long nowMs) {
    Streak streak =
        streaks.merge(
            new Committer(connection, groupId.hashCode()),
            new Streak(1, nowMs),
            (before, first) ->
                nowMs - before.lastMs() > MAX_PAUSE_MS
                    ? first
                    : new Streak(before.commits() + 1, nowMs));
    if (streaks.size() > MAX_STREAKS) {
      streaks.remove(streaks.keySet().iterator().next());
    }
    return streak.commits() > CONSUMER_STREAK;
  }
}
