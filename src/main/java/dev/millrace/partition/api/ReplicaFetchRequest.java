package dev.millrace.partition.api;

import dev.millrace.bus.Address;
import dev.millrace.bus.Request;
import dev.millrace.bus.Transport;
import dev.millrace.model.PartitionId;
import dev.millrace.model.WireId;
import java.util.List;
import java.util.UUID;

/**
 * A one-way message from a follower's verticle to a leader's, within their fetch session. It opens
 * fetches, reports their progress and ends them. While a fetch is open, the leader sends {@link
 * ReplicaFetchResponse}s as its log grows, without being asked again. So idle partitions cost
 * nothing, however many there are.
 *
 * @param session rises whenever a message was lost, which ends every fetch
 * @param sequence counts from 0 in each session, so that the leader notices a lost or late request
 * @param ended the ids of fetches
 */
@WireId(114)
public record ReplicaFetchRequest(
    Address follower,
    UUID incarnation,
    long session,
    long sequence,
    List<Long> ended,
    List<FollowerPosition> opened,
    List<FetchProgress> progress)
    implements Request<Void> {
  /** Each side sends a message at least this often, which shows the loss of the one before. */
  public static final long KEEPALIVE_MS = 1000;

  /** The last epoch of a log that has never held a batch. */
  public static final int NO_EPOCH = -1;

  /**
   * Where a follower's log starts and ends, and the leader epoch and partition epoch that it knows.
   * Only the progress changes during a fetch.
   *
   * @param isStale whether the follower has to copy the log from its start. It keeps what it has
   *     until the leader answers {@link ReplicaFetchResponse.FetchResult.CopyAnew}
   * @param isIncomplete whether the follower's disk says that it has lost records. It joins the ISR
   *     only once it has stored otherwise, or else a crash would make it doubt a complete log
   */
  public record FollowerPosition(
      PartitionId partition,
      int leaderEpoch,
      int partitionEpoch,
      long logStartOffset,
      int lastEpoch,
      boolean isStale,
      boolean isIncomplete,
      FetchProgress progress) {
    public FollowerPosition with(FetchProgress later) {
      return new FollowerPosition(
          partition,
          leaderEpoch,
          partitionEpoch,
          logStartOffset,
          lastEpoch,
          isStale,
          isIncomplete,
          later);
    }
  }

  /**
   * How far a follower has come.
   *
   * @param fetchId chosen by the follower, and never used again
   * @param logEndOffset how far it has appended, which is where the leader starts sending
   * @param durableEndOffset how far its records are as durable as the topic demands. Only this
   *     counts for the high watermark and the ISR
   */
  public record FetchProgress(
      long fetchId, long logEndOffset, long durableEndOffset, long compactedOffset) {}

  @Override
  public Transport transport() {
    return Transport.PEER;
  }
}
