package dev.millrace.log;

import dev.millrace.log.compaction.CompactionSettings;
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
}
