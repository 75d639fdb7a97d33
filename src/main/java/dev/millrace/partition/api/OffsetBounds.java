package dev.millrace.partition.api;

/**
 * What readers can see of a partition: from the start offset up to, not including, the end.
 *
 * @param unstableOffsets how many offsets below the high watermark wait for a transaction to end
 */
public record OffsetBounds(long logStartOffset, long highWatermark, long unstableOffsets) {
  /** The end for those who read only committed transactions. */
  public long lastStableOffset() {
    return highWatermark - unstableOffsets;
  }

  public long end(boolean stableOnly) {
    return stableOnly ? lastStableOffset() : highWatermark;
  }
}
