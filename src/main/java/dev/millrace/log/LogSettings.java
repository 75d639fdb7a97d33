package dev.millrace.log;

import dev.millrace.log.compaction.CompactionSettings;
import dev.millrace.log.compaction.MergeLimits;
import org.jspecify.annotations.Nullable;

/**
 * When a log starts a new segment, how much it keeps, and when it syncs. Retention may be {@link
 * #NO_LIMIT}.
 *
 * @param flushMessages an append that leaves this many records unsynced is synced at once
 * @param compaction null if the log is not compacted
 */
public record LogSettings(
    long segmentBytes,
    long segmentMs,
    long retentionMs,
    long retentionBytes,
    long flushMessages,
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
