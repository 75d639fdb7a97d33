package dev.millrace.log.compaction;

/**
 * How far a log's owner currently lets compaction go.
 *
 * @param lastStableOffset records from here on are not removed, and supersede no others. Every
 *     transaction with a batch below this offset has ended
 * @param tombstonesBelow tombstones and markers from here on stay, however old they are
 */
public record CompactionLimits(long lastStableOffset, long tombstonesBelow) {}
