package dev.millrace.partition.api;

import dev.millrace.bus.Request;
import dev.millrace.model.PartitionId;
import dev.millrace.model.WireId;

/**
 * How far a reader of committed records can get in a partition.
 *
 * @param recordsEnd the offset after the last record that such a reader is given. Up to the last
 *     stable offset, only transaction markers, aborted records and unused offsets follow
 */
public record ReadableRange(OffsetBounds bounds, long recordsEnd) {
  @WireId(150)
  public record Query(PartitionId partition) implements Request<ReadableRange> {}

  /** The lag of a reader at this offset. Groups and pipes have no other rule for it. */
  public long lagAt(long offset) {
    return Math.max(0, recordsEnd - Math.max(offset, bounds.logStartOffset()));
  }
}
