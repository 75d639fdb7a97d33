package dev.millrace.stream;

/**
 * How a busy tail spaces its rounds. A round costs a write to every socket that it is shown to,
 * however few records it has, so the larger the audience, the less often each reader is served.
 *
 * @param roundMs from one round to the next
 * @param patienceMs the longest that a reader waits for its {@link Shifts shift}, or 0 for no
 *     shifts
 */
record Pace(long roundMs, long patienceMs) {
  static final Pace AT_ONCE = new Pace(0, 0);

  private static final int READERS_PER_MS = 20;
  private static final int PARTITIONS_PER_MS = 128;
  private static final long LONGEST_MS = 45;

  /** Shifts mean more rounds, which every feed must render. A feed of few readers gains nothing. */
  private static final int READERS_WORTH_SHIFTS = 100;

  /** A subscriber counts as one reader for each span that the last round had for it. */
  static Pace of(int readers, int feeds, int partitions) {
    long periodMs = Math.min(readers / READERS_PER_MS + partitions / PARTITIONS_PER_MS, LONGEST_MS);
    if (readers <= (long) READERS_WORTH_SHIFTS * feeds * partitions) {
      return new Pace(periodMs, 0);
    }
    long roundMs = Math.max(1, periodMs / Shifts.COUNT);
    // A round to spare, or a slightly late one would serve two shifts.
    return new Pace(roundMs, roundMs * (Shifts.COUNT + 1));
  }
}
