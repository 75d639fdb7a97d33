package dev.millrace.security;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Bounds guessing. Each address may fail so often a minute for one name, and ten times as often for
 * all names, so that nobody can lock a user out from elsewhere. Any thread may use it.
 */
final class FailedLogins {
  private static final long MINUTE_MS = 60_000;
  private static final int NAMES_OF_AN_ADDRESS = 10;
  private static final int MAX_REMEMBERED = 10_000;

  /** A null name stands for all. */
  private record Source(Network network, @Nullable String name) {}

  private final int perMinute;

  /** When each source's failures will all have been forgiven, in order of last use. */
  private final Map<Source, Long> clearAtMs = new LinkedHashMap<>(16, 0.75f, true);

  FailedLogins(int perMinute) {
    this.perMinute = perMinute;
  }

  /** How long until the next attempt is looked at. */
  synchronized long waitMs(String host, String name, long nowMs) {
    return sources(host, name).stream()
        .mapToLong(source -> Math.max(0, afterOneMore(source, nowMs) - MINUTE_MS - nowMs))
        .max()
        .orElseThrow();
  }

  synchronized void count(String host, String name, long nowMs) {
    for (Source source : sources(host, name)) {
      clearAtMs.put(source, afterOneMore(source, nowMs));
      if (clearAtMs.size() > MAX_REMEMBERED) {
        clearAtMs.remove(clearAtMs.keySet().iterator().next());
      }
    }
  }

  private long afterOneMore(Source source, long nowMs) {
    long costMs = MINUTE_MS / perMinute / (source.name() == null ? NAMES_OF_AN_ADDRESS : 1);
    return Math.max(clearAtMs.getOrDefault(source, nowMs), nowMs) + costMs;
  }

  private static List<Source> sources(String host, String name) {
    Network network = Network.of(host);
    return List.of(new Source(network, name), new Source(network, null));
  }
}
