package dev.millrace.cli.bench;

import org.HdrHistogram.Histogram;

/**
 * Counts records as they arrive, and records each one's latency since its scheduled send time.
 * Thread-safe.
 */
final class LatencyRecorder {
  private static final int DIGITS = 3;

  private final Histogram micros = new Histogram(DIGITS);
  private long lastNanos;

  synchronized void record(long dueNanos, long nowNanos) {
    micros.recordValue(Math.max(0, nowNanos - dueNanos) / 1000);
    lastNanos = nowNanos;
  }

  synchronized long count() {
    return micros.getTotalCount();
  }

  synchronized void reset() {
    micros.reset();
  }

  /**
   * Throughput is over the time up to the last arrival, or over {@code minElapsedNanos} if that is
   * longer.
   */
  synchronized BenchReport.Stats stats(long startNanos, long minElapsedNanos, int size) {
    double seconds = Math.max(lastNanos - startNanos, minElapsedNanos) / 1e9;
    return new BenchReport.Stats(
        count(),
        Math.round(seconds * 1000) / 1000.0,
        Math.round(count() / seconds),
        Math.round(count() / seconds * size),
        new BenchReport.Latency(ms(50), ms(90), ms(99), ms(99.9), ms(100)));
  }

  private double ms(double percentile) {
    return micros.getValueAtPercentile(percentile) / 1000.0;
  }
}
