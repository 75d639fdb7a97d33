package dev.millrace.log;

/** Everything in the log before this boundary of this segment is durable. */
record FlushPoint(long segmentBase, long position, long offset) {
  static FlushPoint startOf(long segmentBase) {
    return new FlushPoint(segmentBase, 0, segmentBase);
  }

  static FlushPoint endOf(SegmentInfo segment) {
    return new FlushPoint(segment.baseOffset(), segment.size(), segment.endOffset());
  }

  FlushPoint orLater(FlushPoint other) {
    boolean later =
        other.segmentBase == segmentBase
            ? other.position > position
            : other.segmentBase > segmentBase;
    return later ? other : this;
  }
}
