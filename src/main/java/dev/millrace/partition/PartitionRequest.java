package dev.millrace.partition;

import dev.millrace.bus.Address;
import dev.millrace.bus.Lane;
import dev.millrace.bus.Request;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Payload;
import dev.millrace.record.Aborted;
import dev.millrace.record.Marker;
import io.netty.buffer.ByteBuf;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * What a partition's owner can be asked, and its answers. A {@code leaderEpoch} is the one that the
 * asker believes in, or {@link #ANY_EPOCH}. With {@code stableOnly}, the partition ends at its last
 * stable offset instead of its high watermark.
 */
public interface PartitionRequest {
  int ANY_EPOCH = -1;

  /**
   * Stores one batch that has been checked. With {@code awaitCommit}, the answer waits until
   * readers can see it, or for {@code timeoutMs}; either way it waits for a flush that the topic
   * asks for.
   *
   * <p>A transactional batch needs a voucher unless its transaction is open in this partition. For
   * want of one that still holds, it is refused with {@code INVALID_TXN_STATE} and left unchanged.
   */
  record Append(
      PartitionId partition,
      int leaderEpoch,
      ByteBuf batch,
      boolean awaitCommit,
      int timeoutMs,
      @Nullable Voucher voucher)
      implements Request<Appended> {
    public Append(
        PartitionId partition, int leaderEpoch, ByteBuf batch, boolean awaitCommit, int timeoutMs) {
      this(partition, leaderEpoch, batch, awaitCommit, timeoutMs, null);
    }

    @Override
    public long patienceMs() {
      return timeoutMs + USUAL_PATIENCE_MS;
    }
  }

  /**
   * The coordinator's word that the partition is in the producer's transaction, and has the markers
   * of all its earlier ones. It holds until a marker comes that was decided at or after {@code
   * position}.
   *
   * @param position in the coordinator's log: above the producer's earlier decisions, and not above
   *     the one that will end this transaction
   * @param freshEpoch whether each transaction has its own epoch, and so starts at sequence 0
   */
  record Voucher(long position, boolean freshEpoch) {}

  /**
   * Ends the producer's transaction, if it has one here, and fences its earlier epochs. It is
   * answered once the marker is committed and {@link Secure secured}. One whose decision is not
   * above the producer's last is not stored, so it is safe to repeat. One without a decision is an
   * operator's, and is refused if either of its epochs is behind.
   *
   * <p>Name the leader epoch: a later leader may have copied the log after the producer's last
   * marker was deleted, and could not tell that this one is late.
   */
  record WriteMarker(PartitionId partition, int leaderEpoch, Marker marker, int timeoutMs)
      implements Request<Void> {
    @Override
    public long patienceMs() {
      return timeoutMs + USUAL_PATIENCE_MS;
    }

    @Override
    public Lane lane() {
      return Lane.PEER;
    }
  }

  /**
   * Answered once no one node's power cut can take what is committed. That needs a flush only if no
   * other replica is in sync.
   */
  record Secure(PartitionId partition) implements Request<Void> {}

  /** {@code logAppendTime} is -1 unless the topic uses the broker's clock. */
  record Appended(long baseOffset, long logAppendTime, long startOffset) {}

  /** Whole batches, beginning with the one that holds {@code offset}. It does not wait. */
  record Read(
      PartitionId partition,
      int leaderEpoch,
      long offset,
      int maxBytes,
      boolean atLeastOne,
      boolean stableOnly)
      implements Request<Chunk> {
    public Read(
        PartitionId partition, int leaderEpoch, long offset, int maxBytes, boolean atLeastOne) {
      this(partition, leaderEpoch, offset, maxBytes, atLeastOne, false);
    }
  }

  /**
   * The asker releases the payload.
   *
   * @param aborted the transactions to leave out, if only stable records were asked for
   */
  record Chunk(Payload payload, long nextOffset, Bounds bounds, List<Aborted> aborted) {
    public Chunk {
      aborted = Objects.requireNonNullElse(aborted, List.of()); // An earlier release sends none.
    }

    public Chunk(Payload payload, long nextOffset, Bounds bounds) {
      this(payload, nextOffset, bounds, List.of());
    }
  }

  /**
   * Answered, with a standing for each position, at once if any has records or an error; else when
   * {@code wakeAfterBytes} have arrived in all, after {@code waitMs}, or on {@link EndWatch}.
   *
   * @param sampleBytes above 0, it asks for one partition's new records with the answer, if they
   *     fit in this size
   */
  record Watch(
      WatchId id,
      List<Position> positions,
      long waitMs,
      long wakeAfterBytes,
      boolean stableOnly,
      int sampleBytes)
      implements Request<List<Standing>> {
    @Override
    public long patienceMs() {
      return Math.max(waitMs, 0) + USUAL_PATIENCE_MS;
    }
  }

  record EndWatch(WatchId id) implements Request<Void> {}

  record WatchId(Address asker, long number) {}

  record Position(PartitionId partition, int leaderEpoch, long offset) {}

  /** How a position stands. */
  sealed interface Standing {
    /** The asker releases the sample, which has all the records from the position on. */
    record Open(Bounds bounds, @Nullable Chunk sample) implements Standing {}

    record Closed(ErrorCode code, String message) implements Standing {}
  }

  /** {@code timestamp} counts for {@link Landmark#TIME} only. */
  record FindOffset(
      PartitionId partition, int leaderEpoch, Landmark landmark, long timestamp, boolean stableOnly)
      implements Request<Found> {
    public FindOffset(PartitionId partition, int leaderEpoch, Landmark landmark, long timestamp) {
      this(partition, leaderEpoch, landmark, timestamp, false);
    }
  }

  enum Landmark {
    EARLIEST,
    LATEST,
    /** The first record at or after a time. */
    TIME,
    /** The record with the largest timestamp. */
    NEWEST_TIMESTAMP
  }

  sealed interface Found {
    /** The timestamp is -1 at either end of the log. */
    record At(long offset, long timestamp, int leaderEpoch) implements Found {}

    record Nothing() implements Found {}
  }

  /** Where the records of {@code epoch}, or of the last epoch before it, end. */
  record FindEpochEnd(PartitionId partition, int leaderEpoch, int epoch)
      implements Request<Found> {}

  /** Answered with the new start offset. A null offset means everything that readers can see. */
  record DeleteRecords(PartitionId partition, @Nullable Long beforeOffset)
      implements Request<Long> {}

  record Inspect(PartitionId partition) implements Request<Status> {}

  /**
   * How a partition stands at its leader.
   *
   * @param gaplessFrom from here up to the last stable offset, every offset is a record to show
   * @param edition changes whenever records may have been taken out of the log
   */
  record Status(Bounds bounds, long sizeBytes, long gaplessFrom, long edition) {}

  /** The bytes in this node's replica, whether it leads or not. */
  record MeasureLog(PartitionId partition) implements Request<Long> {}

  /** Asks about the disk that the owner's partitions are on. */
  record MeasureDisk() implements Request<DiskUse> {}

  record DiskUse(String folder, long totalBytes, long usableBytes) {}

  record ListProducers(PartitionId partition) implements Request<List<ActiveProducer>> {}

  /** The last two are -1 if it has had no marker here, and if it has no open transaction. */
  record ActiveProducer(
      long id,
      short epoch,
      int lastSequence,
      long lastTimestamp,
      int coordinatorEpoch,
      long transactionStartOffset) {}

  /** What these partitions of the topic hold under an idempotency key. */
  record FindKeyedWrite(UUID topicId, List<Integer> partitions, long producerId)
      implements Request<List<KeyedWrite>> {}
}
