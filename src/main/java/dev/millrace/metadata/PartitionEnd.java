package dev.millrace.metadata;

import dev.millrace.bus.Request;
import dev.millrace.bus.Transport;
import dev.millrace.model.PartitionId;
import dev.millrace.model.WireId;

/** How far a leader's log reaches, as the controller asks before it adds partitions. */
public record PartitionEnd(int leaderEpoch, long startOffset, long highWatermark, long endOffset) {
  /** The response waits until what is committed is durable. */
  @WireId(230)
  public record Query(PartitionId partition, int leaderEpoch) implements Request<PartitionEnd> {
    @Override
    public Transport transport() {
      return Transport.PEER;
    }
  }

  public boolean holdsRecords() {
    return endOffset > startOffset;
  }
}
