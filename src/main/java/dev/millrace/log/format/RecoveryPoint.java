package dev.millrace.log.format;

/** A batch boundary in a segment, before which everything in the log is durable. */
public record RecoveryPoint(long segmentBase, long position, long offset) {
  public static RecoveryPoint startOf(long segmentBase) {
    return new RecoveryPoint(segmentBase, 0, segmentBase);
  }

  public static RecoveryPoint endOf(SegmentInfo segment) {
    return new RecoveryPoint(segment.baseOffset(), segment.size(), segment.endOffset());
  }

  public BatchBoundary boundary() {
    return new BatchBoundary(offset, position);
  }

  /** Whichever point is further into the log. */
  public RecoveryPoint max(RecoveryPoint other) {
    boolean later =
        other.segmentBase == segmentBase
            ? other.position > position
            : other.segmentBase > segmentBase;
    return later ? other : this;
  }
}
