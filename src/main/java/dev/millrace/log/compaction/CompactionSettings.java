package dev.millrace.log.compaction;

/**
 * When a log is compacted.
 *
 * @param minDirtyRatio the share of the log's bytes that must be dirty for a pass to start
 * @param minLagMs how long records stay uncompacted at least
 * @param maxLagMs how long records stay uncompacted at most, whatever the dirty ratio
 * @param tombstoneMs how long a tombstone stays once the records that it deletes are gone
 * @param keepsTombstones whether tombstones stay for good, so that only markers go after that time
 */
public record CompactionSettings(
    double minDirtyRatio, long minLagMs, long maxLagMs, long tombstoneMs, boolean keepsTombstones) {
  public CompactionSettings(double minDirtyRatio, long minLagMs, long maxLagMs, long tombstoneMs) {
    this(minDirtyRatio, minLagMs, maxLagMs, tombstoneMs, false);
  }
}
