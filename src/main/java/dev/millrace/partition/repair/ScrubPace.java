package dev.millrace.partition.repair;

/**
 * How fast one verticle's logs are checked for damage.
 *
 * @param firstPassMs how long after the start the first pass begins
 * @param minRestMs the least time between two passes
 */
public record ScrubPace(long bytesPerSecond, long firstPassMs, long minRestMs) {
  private static final long NODE_BYTES_PER_SECOND = 8 << 20;
  private static final long MAX_REST_MS = 24 * 3_600_000L;
  private static final int REST_PER_WORK = 100;

  public static ScrubPace forEachOf(int verticles) {
    return new ScrubPace(NODE_BYTES_PER_SECOND / verticles, 15_000, 60_000);
  }

  long msFor(long bytes) {
    return 1000 * bytes / bytesPerSecond;
  }

  /** Little data is checked often, and much of it about once a day. */
  long restAfterMs(long pacedMs) {
    return Math.max(minRestMs, Math.min(REST_PER_WORK * pacedMs, MAX_REST_MS));
  }
}
