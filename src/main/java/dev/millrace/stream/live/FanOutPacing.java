package dev.millrace.stream.live;

/**
 * How a busy tail spaces its rounds. A round costs a write to every socket that receives it,
 * however few records it has, so the more readers there are, the less often each is served.
 *
 * @param roundMs the time from one round to the next
 * @param maxDelayMs the longest that a reader waits for its {@link CohortScheduler cohort} to be
 *     served, or 0 to serve all cohorts in every round
 */
record FanOutPacing(long roundMs, long maxDelayMs) {
  static final FanOutPacing IMMEDIATE = new FanOutPacing(0, 0);

  private static final int READERS_PER_MS = 20;
  private static final int PARTITIONS_PER_MS = 128;
  private static final long MAX_PERIOD_MS = 45;

  /**
   * Cohorts mean more rounds, which every feed must render. A feed with few readers gains nothing.
   */
  private static final int MIN_READERS_FOR_COHORTS = 100;

  /** A subscriber counts as one reader for each span that the last round had for it. */
  static FanOutPacing of(int readers, int feeds, int partitions) {
    long periodMs =
        Math.min(readers / READERS_PER_MS + partitions / PARTITIONS_PER_MS, MAX_PERIOD_MS);
    if (readers <= (long) MIN_READERS_FOR_COHORTS * feeds * partitions) {
      return new FanOutPacing(periodMs, 0);
    }
    long roundMs = Math.max(1, periodMs / CohortScheduler.COUNT);
    // One spare round, or a slightly late round would serve two cohorts.
    return new FanOutPacing(roundMs, roundMs * (CohortScheduler.COUNT + 1));
  }
}
