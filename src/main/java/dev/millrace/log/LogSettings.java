package dev.millrace.log;

import dev.millrace.log.compaction.CompactionSettings;
import dev.millrace.log.compaction.MergeLimits;
import org.jspecify.annotations.Nullable;

/**
 * When a log starts a new segment, and how much it keeps. Retention may be {@link #NO_LIMIT}.
 *
 * @param compaction null if the log is not compacted
 */
public record LogSettings(
    long segmentBytes,
    long segmentMs,
    long retentionMs,
    long retentionBytes,
    @Nullable CompactionSettings compaction) {
  public static final long NO_LIMIT = -1;

  /** An index entry holds a position in four bytes. */
  long maxSegmentBytes() {
    return Math.min(segmentBytes, Integer.MAX_VALUE);
  }

  /**
   * A segment expires with its newest record, so old segments must not keep merging with new ones.
   */
  MergeLimits mergeLimits() {
    return new MergeLimits(
        maxSegmentBytes(), retentionMs < 0 ? Long.MAX_VALUE : Math.min(segmentMs, retentionMs));
  }
}
