package dev.millrace.log.format;

import dev.millrace.record.Batch;

/** An immutable description of a segment at one moment, for workers and snapshots. */
public record SegmentInfo(
    long baseOffset,
    long endOffset,
    long size,
    long maxTimestamp,
    long firstAppendMs,
    long lastAppendMs) {

  public static SegmentInfo empty(long baseOffset) {
    return new SegmentInfo(baseOffset, baseOffset, 0, Batch.NO_TIMESTAMP, 0, 0);
  }

  public BatchBoundary start() {
    return new BatchBoundary(baseOffset, 0);
  }

  public BatchBoundary end() {
    return new BatchBoundary(endOffset, size);
  }
}
