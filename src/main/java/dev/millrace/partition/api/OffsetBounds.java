package dev.millrace.partition.api;

/**
 * The offsets that readers can see in a partition: from the log start offset up to, not including,
 * the high watermark.
 *
 * @param unstableOffsets how many offsets below the high watermark wait for a transaction to end
 */
public record OffsetBounds(long logStartOffset, long highWatermark, long unstableOffsets) {
  /** The end of the partition for {@code read_committed} readers. */
  public long lastStableOffset() {
    return highWatermark - unstableOffsets;
  }

  public long end(boolean readCommitted) {
    return readCommitted ? lastStableOffset() : highWatermark;
  }
}
