package dev.millrace.broker.quota;

import dev.millrace.metadata.quota.QuotaEntity;
import java.util.HashMap;
import java.util.Map;

/** How far ahead of its rate each account is. Thread-safe. */
final class RateUsage {
  /** Clients choose their ids, so a default for client ids could open any number of accounts. */
  static final int MAX_ACCOUNTS = 100_000;

  /** An account that has been quiet may use this much of its rate at once. */
  private static final long BURST_MS = 1000;

  private static final long SWEEP_INTERVAL_MS = 1000;

  /** When the bytes so far will have fitted the rate. Only future times matter. */
  private record Debt(double paidAtMs, long rate) {}

  private final Map<QuotaEntity, Debt> debts = new HashMap<>();
  private long sweepAtMs = Long.MIN_VALUE;

  /**
   * Returns the throttle time in milliseconds.
   *
   * @param shared the account to charge if there is no room for another
   */
  synchronized int record(
      QuotaEntity account, QuotaEntity shared, long rate, long bytes, long nowMs) {
    if (nowMs >= sweepAtMs) {
      debts.values().removeIf(debt -> debt.paidAtMs() <= nowMs);
      sweepAtMs = nowMs + SWEEP_INTERVAL_MS;
    }
    QuotaEntity charged =
        debts.size() < MAX_ACCOUNTS || debts.containsKey(account) ? account : shared;
    double aheadMs = bytes * 1000.0 / rate;
    Debt debt = debts.get(charged);
    if (debt != null) {
      // A higher rate shortens the wait. A lower one must not lengthen it: those bytes were
      // allowed.
      aheadMs += Math.max(0, debt.paidAtMs() - nowMs) * Math.min(1, (double) debt.rate() / rate);
    }
    if (aheadMs > 0) {
      debts.put(charged, new Debt(nowMs + aheadMs, rate));
    }
    return (int) Math.ceil(Math.max(0, aheadMs - BURST_MS));
  }
}
