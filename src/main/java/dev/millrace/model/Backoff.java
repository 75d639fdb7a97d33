package dev.millrace.model;

/**
 * Exponential backoff without jitter: the delay doubles after each failure, up to a maximum. It
 * holds no state, so a caller keeps its own count of failures, or its last delay.
 */
public record Backoff(long initialMs, long maxMs) {
  public Backoff {
    if (initialMs <= 0 || maxMs < initialMs) {
      throw new IllegalArgumentException(
          "A backoff cannot grow from " + initialMs + " to " + maxMs + " ms");
    }
  }

  /** The delay after a failure that had {@code earlierFailures} before it, in a row. */
  public long delayMs(int earlierFailures) {
    boolean overflows =
        earlierFailures < 0 || earlierFailures >= Long.numberOfLeadingZeros(initialMs);
    return overflows ? maxMs : Math.min(initialMs << earlierFailures, maxMs);
  }

  /** The delay that follows {@code previousMs}, which is 0 if there has been no failure. */
  public long nextDelayMs(long previousMs) {
    return previousMs > maxMs / 2 ? maxMs : Math.max(initialMs, 2 * previousMs);
  }
}
