package dev.millrace.stream.seek;

/**
 * The {@link StartOffsets} of a whole topic in 16 bytes a partition, since a group member keeps
 * them for whatever partitions it is assigned later. A partition that was added since starts at 0.
 */
public final class PackedStartOffsets {
  private final long[] offsets;
  private final long[] ends;

  PackedStartOffsets(StartOffsets start) {
    offsets = start.offsets().values().stream().mapToLong(Long::longValue).toArray();
    ends = start.ends().values().stream().mapToLong(Long::longValue).toArray();
  }

  public long offsetOf(int partition) {
    return partition < offsets.length ? offsets[partition] : 0;
  }

  public long endOf(int partition) {
    return partition < ends.length ? ends[partition] : 0;
  }
}
