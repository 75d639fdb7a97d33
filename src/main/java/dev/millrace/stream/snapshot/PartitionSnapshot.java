package dev.millrace.stream.snapshot;

import java.util.Arrays;
import java.util.function.LongPredicate;

/**
 * The offsets that a snapshot delivers from one partition, up to where the partition ended. Every
 * record after that is delivered.
 */
public final class PartitionSnapshot implements LongPredicate {
  private final long[] offsets;
  private final long end;
  private final SnapshotLimits limits;

  /** The offsets are ascending, and already reserved in {@code limits}. */
  PartitionSnapshot(long[] offsets, long end, SnapshotLimits limits) {
    this.offsets = offsets;
    this.end = end;
    this.limits = limits;
  }

  /** Whether the record at the offset is to be delivered. */
  @Override
  public boolean test(long offset) {
    return offset >= end || Arrays.binarySearch(offsets, offset) >= 0;
  }

  /** The first offset to deliver at or after this one. */
  public long firstFrom(long offset) {
    int found = Arrays.binarySearch(offsets, offset);
    int index = found >= 0 ? found : -found - 1;
    return index < offsets.length ? offsets[index] : Math.max(end, offset);
  }

  public boolean isCompleteAt(long offset) {
    return offset >= end;
  }

  /** Returns the offsets' memory to the node's budget. Call exactly once. */
  public void release() {
    limits.release(offsets.length);
  }
}
