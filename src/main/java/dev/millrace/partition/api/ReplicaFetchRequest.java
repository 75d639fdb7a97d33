package dev.millrace.partition.api;

import dev.millrace.bus.Address;
import dev.millrace.bus.Request;
import dev.millrace.bus.Transport;
import dev.millrace.log.compaction.CompactionLimits;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.WireId;
import io.netty.buffer.ByteBuf;
import java.util.List;
import java.util.UUID;

/**
 * A follower's fetch. It gives the follower's position in some partitions, and each position gets
 * at most one {@link PartitionResponse}, in the response to this request or a later one. So idle
 * partitions cost nothing, however many there are. A request waits at the leader until there is
 * something to send, or a newer request.
 *
 * @param session changes whenever a request fails, and then every position is sent again
 * @param sequence counts from 0 in each session, so that the leader notices a lost or late request
 */
@WireId(114)
public record ReplicaFetchRequest(
    Address follower,
    UUID incarnation,
    long session,
    long sequence,
    List<FollowerPosition> positions)
    implements Request<List<ReplicaFetchRequest.PartitionResponse>> {

  public static final long MAX_WAIT_MS = 1000;

  /** The last epoch of a log that has never held a batch. */
  public static final int NO_EPOCH = -1;

  /**
   * Where a follower's log starts and ends, and the leader epoch and partition epoch that it knows.
   */
  public record FollowerPosition(
      PartitionId partition,
      int leaderEpoch,
      int partitionEpoch,
      long logStartOffset,
      long logEndOffset,
      int lastEpoch,
      CompactionProgress compaction) {}

  /** How far a follower has compacted its log, and the limits that it knows of. */
  public record CompactionProgress(long compactedOffset, CompactionLimits limits) {}

  /** Valid only while the follower's log is still at {@code position}. */
  public record PartitionResponse(FollowerPosition position, FetchResult result) {}

  public sealed interface FetchResult {
    /**
     * Whole batches that continue the follower's log, or none if only the start has moved. They are
     * on the heap, and need no release.
     */
    @WireId(0)
    record Records(
        ByteBuf batches, long logStartOffset, long highWatermark, long minCompactedOffset)
        implements FetchResult {}

    /** The logs differ. At the leader, the records of this epoch and those before it end here. */
    @WireId(1)
    record DivergingEpoch(int epoch, long endOffset) implements FetchResult {}

    @WireId(2)
    record Failed(ErrorCode code) implements FetchResult {}
  }

  @Override
  public Transport transport() {
    return Transport.PEER;
  }

  @Override
  public long rpcTimeoutMs() {
    return MAX_WAIT_MS + DEFAULT_TIMEOUT_MS;
  }
}
