package dev.millrace.log.compaction;

/**
 * How far a log's owner lets compaction go just now.
 *
 * @param committedOffset records from here on are not removed, and supersede no others. Every
 *     transaction with a batch below it has ended
 * @param tombstonesBelow tombstones and markers from here on stay, however old they are
 */
public record CompactionLimits(long committedOffset, long tombstonesBelow) {}
