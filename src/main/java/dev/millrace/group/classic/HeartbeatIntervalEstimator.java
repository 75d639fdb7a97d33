package dev.millrace.group.classic;

import java.util.OptionalLong;

/** Estimates a classic member's heartbeat interval, which the protocol does not send. */
final class HeartbeatIntervalEstimator {
  /** Used until two heartbeats have come. It is the default of every common client. */
  private static final long DEFAULT_MS = 3_000;

  private OptionalLong lastMs = OptionalLong.empty();
  private OptionalLong observedMs = OptionalLong.empty();

  /**
   * A longer interval counts at once and a shorter one only gradually, since that may be a retry.
   */
  void onHeartbeat(long nowMs) {
    if (lastMs.isPresent()) {
      long decayedMs = observedMs.orElse(0) * 3 / 4;
      observedMs = OptionalLong.of(Math.max(nowMs - lastMs.getAsLong(), decayedMs));
    }
    lastMs = OptionalLong.of(nowMs);
  }

  /** Clients do not keep their interval through a rebalance. */
  void onRebalance() {
    lastMs = OptionalLong.empty();
  }

  long intervalMs() {
    return observedMs.orElse(DEFAULT_MS);
  }
}
