package dev.millrace.web.net;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;

/**
 * Bounds the memory that one loop's connections hold while they wait for their clients. Past the
 * bound, the connections that have waited longest are evicted, so a client that keeps up never is.
 */
final class EvictingMemoryBudget<H> {
  /** Any connection costs about this much, so amounts up to it are not counted. */
  static final int ALLOWANCE_BYTES = 4 << 10;

  private final long limitBytes;
  private final Consumer<H> evict;

  /** Bytes by holder, oldest holder first. */
  private final Map<H, Long> held = new LinkedHashMap<>();

  private long totalBytes;

  EvictingMemoryBudget(long limitBytes, Consumer<H> evict) {
    this.limitBytes = limitBytes;
    this.evict = evict;
  }

  /**
   * Whether holders that can pause should do so, which leaves room for the bytes already in flight.
   */
  boolean isUnderPressure() {
    return totalBytes > limitBytes / 4;
  }

  void set(H holder, long bytes) {
    if (bytes <= ALLOWANCE_BYTES) {
      if (!held.isEmpty()) {
        totalBytes -= Objects.requireNonNullElse(held.remove(holder), 0L);
      }
      return;
    }
    totalBytes += bytes - Objects.requireNonNullElse(held.put(holder, bytes), 0L);
    while (totalBytes > limitBytes && held.size() > 1) {
      H oldest = held.keySet().iterator().next();
      set(oldest, 0);
      evict.accept(oldest);
    }
  }
}
