package dev.millrace.group.classic;

import java.util.OptionalLong;

/** How far apart a classic member's heartbeats come. Its protocol does not say. */
final class HeartbeatIntervalEstimator {
  /** Until two have been seen: the default of every common client. */
  private static final long DEFAULT_MS = 3_000;

  private OptionalLong lastMs = OptionalLong.empty();
  private OptionalLong observedMs = OptionalLong.empty();

  /** A long gap is believed at once and a short one only by degrees, as it may be a retry. */
  void onHeartbeat(long nowMs) {
    if (lastMs.isPresent()) {
      long decayedMs = observedMs.orElse(0) * 3 / 4;
      observedMs = OptionalLong.of(Math.max(nowMs - lastMs.getAsLong(), decayedMs));
    }
    lastMs = OptionalLong.of(nowMs);
  }

  /** Clients do not keep their rhythm through a rebalance. */
  void onRebalance() {
    lastMs = OptionalLong.empty();
  }

  long intervalMs() {
    return observedMs.orElse(DEFAULT_MS);
  }
}
