package dev.millrace.log.compaction;

import dev.millrace.log.segment.Segment;

/**
 * Which adjacent segments compaction may merge into one.
 *
 * @param maxBytes their total size before compaction
 * @param maxSpanMs the time from their first append to their last
 */
public record MergeLimits(long maxBytes, long maxSpanMs) {
  boolean allow(Segment first, Segment last, long bytes) {
    return bytes <= maxBytes && last.lastAppendMs() - first.firstAppendMs() <= maxSpanMs;
  }
}
