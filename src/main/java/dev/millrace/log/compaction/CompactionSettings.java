package dev.millrace.log.compaction;

/**
 * When a log is compacted.
 *
 * @param minDirtyRatio the share of its bytes that must be new to make a pass worth while
 * @param minLagMs how long records are left alone
 * @param maxLagMs how long they may wait, whatever that share
 * @param tombstoneMs how long a tombstone stays once the records that it deletes are gone
 */
public record CompactionSettings(
    double minDirtyRatio, long minLagMs, long maxLagMs, long tombstoneMs) {}
