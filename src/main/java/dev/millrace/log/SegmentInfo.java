package dev.millrace.log;

import dev.millrace.record.Batch;

/** A segment as it was at one moment: what workers go by, and what a snapshot keeps. */
record SegmentInfo(
    long baseOffset,
    long endOffset,
    long size,
    long maxTimestamp,
    long firstAppendMs,
    long lastAppendMs) {

  static SegmentInfo empty(long baseOffset) {
    return new SegmentInfo(baseOffset, baseOffset, 0, Batch.NO_TIMESTAMP, 0, 0);
  }

  Boundary start() {
    return new Boundary(baseOffset, 0);
  }

  Boundary end() {
    return new Boundary(endOffset, size);
  }
}
