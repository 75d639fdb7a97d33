package dev.millrace.web.net;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;

/**
 * Bounds the memory that one loop's connections hold while they wait on their clients. Past the
 * bound, those that have waited longest are evicted: a client that keeps up is never among them.
 */
final class EvictingMemoryBudget<H> {
  /** Up to this is a part of what any connection costs, and is not counted. */
  static final int ALLOWANCE_BYTES = 4 << 10;

  private final long limitBytes;
  private final Consumer<H> evict;

  /** In the order in which they began to hold. */
  private final Map<H, Long> held = new LinkedHashMap<>();

  private long totalBytes;

  EvictingMemoryBudget(long limitBytes, Consumer<H> evict) {
    this.limitBytes = limitBytes;
    this.evict = evict;
  }

  /** Whoever can wait should do so now, which leaves room for what is already on its way. */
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
