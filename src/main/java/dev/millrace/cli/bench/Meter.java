package dev.millrace.cli.bench;

import org.HdrHistogram.Histogram;

/** Counts records as they arrive, with the time since each was due. For any thread. */
final class Meter {
  private static final int DIGITS = 3;

  private final Histogram micros = new Histogram(DIGITS);
  private long lastNanos;

  synchronized void add(long dueNanos, long nowNanos) {
    micros.recordValue(Math.max(0, nowNanos - dueNanos) / 1000);
    lastNanos = nowNanos;
  }

  synchronized long count() {
    return micros.getTotalCount();
  }

  synchronized void reset() {
    micros.reset();
  }

  /** Rates are over the time up to the last arrival, or over {@code leastNanos} if that is more. */
  synchronized Report.Figures figures(long startNanos, long leastNanos, int size) {
    double seconds = Math.max(lastNanos - startNanos, leastNanos) / 1e9;
    return new Report.Figures(
        count(),
        Math.round(seconds * 1000) / 1000.0,
        Math.round(count() / seconds),
        Math.round(count() / seconds * size),
        new Report.Latency(ms(50), ms(90), ms(99), ms(99.9), ms(100)));
  }

  private double ms(double percentile) {
    return micros.getValueAtPercentile(percentile) / 1000.0;
  }
}
