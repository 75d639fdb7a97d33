package dev.millrace.partition.api;

import dev.millrace.bus.Address;
import dev.millrace.bus.Request;
import dev.millrace.bus.Transport;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Payload;
import dev.millrace.model.WireId;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A one-way message from a leader's verticle to a follower's, with news for the fetches that its
 * {@link ReplicaFetchRequest}s have opened.
 *
 * @param sequence counts from 0 in each session, or is {@link #NO_SESSION}
 */
@WireId(119)
public record ReplicaFetchResponse(
    Address leader, long session, long sequence, List<FetchResult> results)
    implements Request<Void> {
  /** The leader has ended this session, or never had it. */
  public static final long NO_SESSION = -1;

  /** Any result but {@link Records} ends its fetch. */
  public sealed interface FetchResult {
    long fetchId();

    /**
     * Whole batches that continue the follower's log, or none if only the other values have
     * changed.
     *
     * @param fromOffset where the follower's log ends, once it has the earlier results
     * @param nextOffset where it ends with this one
     * @param epoch of every batch, which no checksum covers. It is {@link #SEVERAL_EPOCHS} only if
     *     the leader has checked them
     */
    @WireId(0)
    record Records(
        long fetchId,
        long fromOffset,
        long nextOffset,
        int epoch,
        Payload batches,
        long logStartOffset,
        long highWatermark,
        long minCompactedOffset)
        implements FetchResult {
      public static final int SEVERAL_EPOCHS = -1;
    }

    /** The logs differ. At the leader, the records of this epoch and those before it end here. */
    @WireId(1)
    record DivergingEpoch(long fetchId, int epoch, long endOffset, long logStartOffset)
        implements FetchResult {}

    @WireId(2)
    record Failed(long fetchId, ErrorCode code) implements FetchResult {}

    /**
     * No live replica can read these offsets, which are of one epoch. The follower goes on after
     * them, and repairs them later if it can.
     *
     * @param epoch as the leader's history has it, if that reaches so far back
     * @param isEpochHidden whether the damage may hide the start of another epoch from the leader
     * @param logStartOffset where an emptied log would start, which is not inside a batch
     */
    @WireId(3)
    record Damaged(
        long fetchId,
        long fromOffset,
        long nextOffset,
        @Nullable Integer epoch,
        boolean isEpochHidden,
        long logStartOffset)
        implements FetchResult {}

    /** The leader has checked that it holds what a stale follower does, which may now drop that. */
    @WireId(4)
    record CopyAnew(long fetchId) implements FetchResult {}

    /** An incomplete follower has every committed record again. The fetch goes on. */
    @WireId(5)
    record CaughtUp(long fetchId) implements FetchResult {}
  }

  /** Releases the batches in these results. */
  public static void release(List<FetchResult> results) {
    for (FetchResult result : results) {
      if (result instanceof FetchResult.Records records) {
        records.batches().release();
      }
    }
  }

  @Override
  public Transport transport() {
    return Transport.PEER;
  }
}
