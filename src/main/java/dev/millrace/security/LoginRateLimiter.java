package dev.millrace.security;

import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Limits password guessing. Each address gets a number of failures a minute for one user name, and
 * ten times as many for all names. Counting by address keeps anybody from locking a user out from
 * elsewhere. Thread-safe.
 */
public final class LoginRateLimiter {
  private static final long MINUTE_MS = 60_000;
  private static final int ADDRESS_LIMIT_FACTOR = 10;
  private static final int MAX_ENTRIES = 10_000;

  /** A null name stands for all. */
  private record Key(AddressPrefix address, @Nullable String name) {}

  private final int perMinute;

  /** When each key's failures will all have expired, in order of last use. */
  private final Map<Key, Long> clearAtMs = new LinkedHashMap<>(16, 0.75f, true);

  public LoginRateLimiter(int perMinute) {
    this.perMinute = perMinute;
  }

  /** How long until the next attempt is allowed. */
  public synchronized long waitMs(String host, String name, long nowMs) {
    return keys(host, name).stream()
        .mapToLong(key -> Math.max(0, clearAtMsAfterFailure(key, nowMs) - MINUTE_MS - nowMs))
        .max()
        .orElseThrow();
  }

  public synchronized void recordFailure(String host, String name, long nowMs) {
    for (Key key : keys(host, name)) {
      clearAtMs.put(key, clearAtMsAfterFailure(key, nowMs));
      if (clearAtMs.size() > MAX_ENTRIES) {
        clearAtMs.remove(clearAtMs.keySet().iterator().next());
      }
    }
  }

  /** The error for an attempt that has to wait this long. */
  public static BrokerException throttled(long waitMs) {
    return new BrokerException(
        ErrorCode.THROTTLING_QUOTA_EXCEEDED,
        "Too many logins from this address have failed; try again in %d s"
            .formatted(waitMs / 1000 + 1));
  }

  private long clearAtMsAfterFailure(Key key, long nowMs) {
    long costMs = MINUTE_MS / perMinute / (key.name() == null ? ADDRESS_LIMIT_FACTOR : 1);
    return Math.max(clearAtMs.getOrDefault(key, nowMs), nowMs) + costMs;
  }

  private static List<Key> keys(String host, String name) {
    AddressPrefix address = AddressPrefix.of(host);
    return List.of(new Key(address, name), new Key(address, null));
  }
}
