package dev.millrace.partition;

/**
 * What readers can see of a partition: from the start offset up to, not including, the end.
 *
 * @param heldBack how many offsets below the high watermark wait for a transaction to end
 */
public record Bounds(long startOffset, long highWatermark, long heldBack) {
  /** The end for those who read only committed transactions. */
  public long lastStableOffset() {
    return highWatermark - heldBack;
  }

  public long end(boolean stableOnly) {
    return stableOnly ? lastStableOffset() : highWatermark;
  }
}
