package dev.millrace.partition.api;

import dev.millrace.bus.Address;
import dev.millrace.bus.Request;
import dev.millrace.bus.Transport;
import dev.millrace.log.repair.DamagedBytes;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Payload;
import dev.millrace.model.WireId;
import dev.millrace.record.AbortedTxn;
import dev.millrace.record.TransactionMarker;
import io.netty.buffer.ByteBuf;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The requests that a partition's owner serves, and their responses. A {@code leaderEpoch} is the
 * one that the caller expects, or {@link #ANY_EPOCH}. With {@code readCommitted}, the partition
 * ends at its last stable offset instead of its high watermark.
 */
public interface PartitionRequest {
  int ANY_EPOCH = -1;

  /**
   * Appends one validated batch. With {@code acksAll} ({@code acks=all}), the response waits until
   * the batch is below the high watermark, or for {@code timeoutMs}. Either way it waits for a
   * flush that the topic requires.
   *
   * <p>A transactional batch needs a verification unless its transaction is open in this partition.
   * Without a valid one, it is rejected with {@code INVALID_TXN_STATE} and left unchanged.
   *
   * @param followsUnacknowledged whether the batch before this one in its producer's sequence may
   *     have been rejected. If so, this one cannot be the producer's first in the partition.
   */
  @WireId(125)
  record Append(
      PartitionId partition,
      int leaderEpoch,
      ByteBuf batch,
      boolean acksAll,
      int timeoutMs,
      @Nullable TransactionVerification verification,
      boolean followsUnacknowledged)
      implements Request<AppendResult> {
    public Append(
        PartitionId partition,
        int leaderEpoch,
        ByteBuf batch,
        boolean acksAll,
        int timeoutMs,
        @Nullable TransactionVerification verification) {
      this(partition, leaderEpoch, batch, acksAll, timeoutMs, verification, false);
    }

    public Append(
        PartitionId partition, int leaderEpoch, ByteBuf batch, boolean acksAll, int timeoutMs) {
      this(partition, leaderEpoch, batch, acksAll, timeoutMs, null);
    }

    @Override
    public long rpcTimeoutMs() {
      return timeoutMs + DEFAULT_TIMEOUT_MS;
    }
  }

  /**
   * The coordinator's confirmation that the partition is in the producer's transaction, and has the
   * markers of all its earlier ones. It is valid until a marker arrives that was decided at or
   * after {@code position}.
   *
   * @param position in the coordinator's log: above the producer's earlier decisions, and not above
   *     the one that will end this transaction
   * @param epochPerTransaction whether each transaction has its own epoch, and so starts at
   *     sequence 0
   */
  record TransactionVerification(long position, boolean epochPerTransaction) {}

  /**
   * Ends the producer's transaction, if it has one here, and fences its earlier epochs. The
   * response comes once the marker is committed. A marker whose decision is not above the
   * producer's last is not stored, so a retry is safe. A marker without a decision is an
   * operator's, and is rejected if either of its epochs is stale.
   *
   * <p>Always give the leader epoch: a later leader may have fetched the log after the producer's
   * last marker was deleted, and could not tell that this one is late.
   */
  @WireId(101)
  record WriteTxnMarker(
      PartitionId partition, int leaderEpoch, TransactionMarker marker, int timeoutMs)
      implements Request<Void> {
    @Override
    public long rpcTimeoutMs() {
      return timeoutMs + DEFAULT_TIMEOUT_MS;
    }

    @Override
    public Transport transport() {
      return Transport.PEER;
    }
  }

  /**
   * Where a batch is stored.
   *
   * @param logAppendTime -1 unless the topic uses the broker's clock
   * @param isDuplicate whether nothing was stored, and the offset is an earlier batch's
   */
  record AppendResult(
      long baseOffset, long logAppendTime, long logStartOffset, boolean isDuplicate) {}

  /** Whole batches, beginning with the one that holds {@code offset}. It does not wait. */
  @WireId(103)
  record Read(
      PartitionId partition,
      int leaderEpoch,
      long offset,
      int maxBytes,
      boolean atLeastOne,
      boolean readCommitted)
      implements Request<ReadResult> {
    public Read(
        PartitionId partition, int leaderEpoch, long offset, int maxBytes, boolean atLeastOne) {
      this(partition, leaderEpoch, offset, maxBytes, atLeastOne, false);
    }
  }

  /**
   * The caller releases the payload.
   *
   * @param aborted the aborted transactions to filter out, for a {@code readCommitted} read
   */
  record ReadResult(
      Payload payload, long nextOffset, OffsetBounds bounds, List<AbortedTxn> aborted) {

    public ReadResult(Payload payload, long nextOffset, OffsetBounds bounds) {
      this(payload, nextOffset, bounds, List.of());
    }
  }

  /**
   * A long poll, whose response has a status for each position. It completes at once if any
   * position has records or an error; else when {@code minBytes} have arrived in all, after {@code
   * maxWaitMs}, or on {@link EndWatch}.
   *
   * @param prefetchBytes if above 0, the response carries one partition's new records, if they fit
   *     in this size
   */
  @WireId(104)
  record Watch(
      WatchId id,
      List<ReadPosition> positions,
      long maxWaitMs,
      long minBytes,
      boolean readCommitted,
      int prefetchBytes)
      implements Request<List<PositionStatus>> {
    @Override
    public long rpcTimeoutMs() {
      return Math.max(maxWaitMs, 0) + DEFAULT_TIMEOUT_MS;
    }
  }

  @WireId(105)
  record EndWatch(WatchId id) implements Request<Void> {}

  record WatchId(Address caller, long number) {}

  record ReadPosition(PartitionId partition, int leaderEpoch, long offset) {}

  /** Whether a position can be read, and how far. */
  sealed interface PositionStatus {
    /** The caller releases {@code prefetched}, which has all the records from the position on. */
    @WireId(0)
    record Available(OffsetBounds bounds, @Nullable ReadResult prefetched)
        implements PositionStatus {}

    @WireId(1)
    record Failed(ErrorCode code, String message) implements PositionStatus {}
  }

  /** {@code timestamp} counts for {@link OffsetKind#TIMESTAMP} only. */
  @WireId(106)
  record ListOffset(
      PartitionId partition,
      int leaderEpoch,
      OffsetKind kind,
      long timestamp,
      boolean readCommitted)
      implements Request<OffsetResult> {
    public ListOffset(PartitionId partition, int leaderEpoch, OffsetKind kind, long timestamp) {
      this(partition, leaderEpoch, kind, timestamp, false);
    }
  }

  enum OffsetKind {
    @WireId(0)
    EARLIEST,
    @WireId(1)
    LATEST,
    /** The first record at or after a time. */
    @WireId(2)
    TIMESTAMP,
    /** The record with the largest timestamp. */
    @WireId(3)
    MAX_TIMESTAMP
  }

  sealed interface OffsetResult {
    /** The timestamp is -1 at either end of the log. */
    @WireId(0)
    record Found(long offset, long timestamp, int leaderEpoch) implements OffsetResult {}

    @WireId(1)
    record NotFound() implements OffsetResult {}
  }

  /** Where the records of {@code epoch}, or of the last epoch before it, end. */
  @WireId(107)
  record OffsetForLeaderEpoch(PartitionId partition, int leaderEpoch, int epoch)
      implements Request<OffsetResult> {}

  /** Responds with the new log start offset. A null offset means the high watermark. */
  @WireId(108)
  record DeleteRecords(PartitionId partition, @Nullable Long beforeOffset)
      implements Request<Long> {}

  @WireId(109)
  record DescribeLeader(PartitionId partition) implements Request<LeaderStatus> {}

  /**
   * A partition as its leader sees it.
   *
   * @param gaplessFrom from here up to the last stable offset, every offset is a record that
   *     readers see
   * @param logVersion changes whenever records may have been removed from the log
   */
  record LeaderStatus(
      OffsetBounds bounds, long sizeBytes, long gaplessFrom, long logVersion, long logEndOffset) {}

  /** The bytes in this node's replica, whether it leads or not. */
  @WireId(110)
  record DescribeLogSize(PartitionId partition) implements Request<Long> {}

  /** The bytes in the owner's replicas, by topic id. */
  @WireId(170)
  record DescribeTopicSizes() implements Request<Map<UUID, Long>> {}

  /** Describes the disk that holds the owner's partitions. */
  @WireId(111)
  record DescribeDisk() implements Request<DiskUsage> {}

  record DiskUsage(String folder, long totalBytes, long usableBytes) {}

  @WireId(112)
  record DescribeProducers(PartitionId partition) implements Request<List<ActiveProducer>> {}

  /**
   * {@code coordinatorEpoch} is -1 if the producer has no marker here, and {@code
   * transactionStartOffset} is -1 if it has no open transaction.
   */
  record ActiveProducer(
      long id,
      short epoch,
      int lastSequence,
      long lastTimestamp,
      int coordinatorEpoch,
      long transactionStartOffset) {}

  /** Finds the writes that these partitions of the topic hold under an idempotency key. */
  @WireId(113)
  record FindIdempotencyKey(UUID topicId, List<Integer> partitions, long producerId)
      implements Request<List<IdempotencyKeyWrite>> {}

  /** For a read that has failed with {@code CORRUPT_MESSAGE} at this offset. */
  @WireId(149)
  record ReadDamaged(PartitionId partition, long offset) implements Request<DamagedBytes> {}

  /** Lists the known damage in the owner's replicas, up to {@link #MAX_LISTED} ranges. */
  @WireId(140)
  record DescribeDamage() implements Request<List<DamagedRecords>> {
    public static final int MAX_LISTED = 1000;

    @Override
    public long rpcTimeoutMs() {
      return 1000;
    }

    @Override
    public Transport transport() {
      return Transport.PEER;
    }
  }

  /**
   * Offsets that one node's replica cannot read.
   *
   * @param toOffset where reading can go on
   * @param lost whether no other replica has them either
   */
  record DamagedRecords(
      PartitionId partition, int node, long fromOffset, long toOffset, boolean lost) {}
}
