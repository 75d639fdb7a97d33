package dev.millrace.partition;

import dev.millrace.bus.Address;
import dev.millrace.bus.Lane;
import dev.millrace.bus.Request;
import dev.millrace.log.CompactionLimits;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import io.netty.buffer.ByteBuf;
import java.util.List;
import java.util.UUID;

/**
 * A follower's fetch. It announces where its logs end, and each announcement brings at most one
 * shipment, in the answer to this request or a later one. So an idle partition costs nothing,
 * however many there are. A request waits at the leader until there is a shipment or a newer
 * request.
 *
 * @param session changes whenever a request fails, and then every tail is announced anew
 * @param sequence counts from 0 in each session, so that the leader notices what is lost or late
 */
public record Replicate(Address follower, UUID run, long session, long sequence, List<Tail> tails)
    implements Request<List<Replicate.Shipment>> {

  static final long MAX_WAIT_MS = 1000;

  /** The last epoch of a log that has never held a batch. */
  public static final int NO_EPOCH = -1;

  /** A follower's log, and the leader epoch and version of the placement that it goes by. */
  public record Tail(
      PartitionId partition,
      int leaderEpoch,
      int placementVersion,
      long startOffset,
      long endOffset,
      int lastEpoch,
      Compacting compacting) {}

  /** How far a follower has compacted its log, and the limits that it knows of. */
  public record Compacting(long compactedOffset, CompactionLimits limits) {}

  /** It counts only if the follower's log is still as {@code to} says. */
  public record Shipment(Tail to, Cargo cargo) {}

  public sealed interface Cargo {
    /**
     * Whole batches that continue the follower's log, or none if only the start has moved. They are
     * on the heap, and need no release.
     */
    record Records(ByteBuf batches, long startOffset, long highWatermark, long compactedEverywhere)
        implements Cargo {}

    /** The logs differ. At the leader, the records of this epoch and those before it end here. */
    record Diverged(int epoch, long endOffset) implements Cargo {}

    record Refused(ErrorCode code) implements Cargo {}
  }

  @Override
  public Lane lane() {
    return Lane.PEER;
  }

  @Override
  public long patienceMs() {
    return MAX_WAIT_MS + USUAL_PATIENCE_MS;
  }
}
