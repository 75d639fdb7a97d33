package dev.millrace.broker.quota;

import dev.millrace.bus.Loop;
import dev.millrace.model.Principal;
import java.util.HashMap;
import java.util.Map;

/**
 * Limits each user of a node to a number of bytes a second, in one direction. Bytes are recorded
 * after they have passed, and a user over the quota is throttled until the average rate is back
 * within it. Thread-safe.
 */
public final class ByteRateQuota {
  /** A user who has been quiet may use this much of the rate at once. */
  private static final long BURST_MS = 1000;

  private static final int FIRST_SWEEP_AT = 1024;

  private final long defaultRate;
  private final Map<String, Long> byUser;

  /** When each user's bytes so far will have fitted the rate. Only future times matter. */
  private final Map<String, Double> withinRateAtMs = new HashMap<>();

  private int sweepAt = FIRST_SWEEP_AT;

  /** A rate of 0 is no limit. */
  ByteRateQuota(long defaultRate, Map<String, Long> byUser) {
    this.defaultRate = defaultRate;
    this.byUser = byUser;
  }

  /** The most that one response should carry, so that the throttle time after it stays short. */
  public int burstBytes(Principal principal) {
    long rate = rateOf(principal);
    return rate == 0 ? Integer.MAX_VALUE : (int) Math.min(Integer.MAX_VALUE, rate);
  }

  /** Returns the user's throttle time in milliseconds. */
  public int record(Principal principal, long bytes, Loop clock) {
    long rate = rateOf(principal);
    return rate == 0
        ? 0
        : record(principal.name(), bytes * 1000.0 / rate, (double) clock.monotonicMs());
  }

  public int throttleTimeMs(Principal principal, Loop clock) {
    return record(principal, 0, clock);
  }

  synchronized int record(String user, double costMs, double nowMs) {
    double withinRateAt = Math.max(nowMs, withinRateAtMs.getOrDefault(user, nowMs)) + costMs;
    withinRateAtMs.put(user, withinRateAt);
    if (withinRateAtMs.size() >= sweepAt) {
      withinRateAtMs.values().removeIf(at -> at <= nowMs);
      sweepAt = Math.max(FIRST_SWEEP_AT, 2 * withinRateAtMs.size());
    }
    return (int) Math.ceil(Math.max(0, withinRateAt - nowMs - BURST_MS));
  }

  private long rateOf(Principal principal) {
    return byUser.isEmpty() ? defaultRate : byUser.getOrDefault(principal.name(), defaultRate);
  }
}
