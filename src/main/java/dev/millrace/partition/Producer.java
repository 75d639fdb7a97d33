package dev.millrace.partition;

import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
import dev.millrace.partition.PartitionRequest.ActiveProducer;
import dev.millrace.record.Batch;
import dev.millrace.record.Marker;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a partition remembers of one producer, to tell its retries from its new batches. */
record Producer(
    short epoch, int nextSequence, long lastWriteMs, List<Stored> recent, Transacting transacting) {
  /** As many as a Kafka producer has in flight. */
  private static final int REMEMBERED_BATCHES = 5;

  record Stored(int baseSequence, int lastOffsetDelta, long baseOffset, long maxTimestamp) {
    long nextOffset() {
      return baseOffset + lastOffsetDelta + 1;
    }
  }

  /** One that has stored nothing, and whose batch is expected again. */
  static Producer awaiting(Batch batch, long nowMs) {
    return new Producer(
        batch.producerEpoch(), batch.baseSequence(), nowMs, List.of(), Transacting.NEVER);
  }

  /** A marker of a new epoch starts the sequence anew. Otherwise it runs on across transactions. */
  static Producer afterMarker(@Nullable Producer before, Batch batch, Marker marker, long nowMs) {
    Transacting ended = transactingOf(before).afterMarker(batch, marker);
    return before == null || !before.isStored() || batch.producerEpoch() > before.epoch
        ? new Producer(batch.producerEpoch(), 0, nowMs, List.of(), ended)
        : new Producer(before.epoch, before.nextSequence, nowMs, before.recent, ended);
  }

  static Producer after(@Nullable Producer before, Batch batch, long nowMs) {
    List<Stored> recent =
        new ArrayList<>(KeyedWrite.isKeyed(batch.producerId()) ? 1 : REMEMBERED_BATCHES);
    if (before != null
        && before.epoch == batch.producerEpoch()
        && before.nextSequence == batch.baseSequence()) {
      int known = before.recent.size();
      recent.addAll(before.recent.subList(Math.max(0, known - REMEMBERED_BATCHES + 1), known));
    }
    recent.add(
        new Stored(
            batch.baseSequence(),
            batch.lastOffsetDelta(),
            batch.baseOffset(),
            batch.maxTimestamp()));

    return new Producer(
        batch.producerEpoch(),
        sequenceAfter(batch),
        nowMs,
        recent,
        transactingOf(before).afterRecords(batch));
  }

  /** Whether the log has told of it, as opposed to a batch that was refused. */
  boolean isStored() {
    return !recent.isEmpty() || transacting.hasMarker();
  }

  /**
   * Whether the batch takes the place of the one that is awaited. That may have been refused for
   * being in no transaction, and must then bind nobody.
   */
  boolean givesWayTo(Batch batch) {
    return !isStored()
        && batch.isTransactional()
        && (batch.producerEpoch() != epoch || batch.baseSequence() < nextSequence);
  }

  Producer with(Transacting changed) {
    return new Producer(epoch, nextSequence, lastWriteMs, recent, changed);
  }

  /** The stored batch that this one repeats, or null if it is the next. Any other is refused. */
  @Nullable Stored originalOf(Batch batch) {
    if (batch.producerEpoch() == epoch) {
      for (Stored stored : recent) {
        if (stored.baseSequence == batch.baseSequence()
            && stored.lastOffsetDelta == batch.lastOffsetDelta()) {
          return stored;
        }
      }
    }
    if (KeyedWrite.isKeyed(batch.producerId())) {
      throw new Refusal(ErrorCode.INVALID_REQUEST, KeyedWrite.REUSED);
    }
    if (batch.producerEpoch() < epoch) {
      throw fenced(batch.producerId(), batch.producerEpoch());
    }
    int expected = batch.producerEpoch() == epoch ? nextSequence : 0;
    if (batch.baseSequence() != expected) {
      throw outOfOrder(batch, expected);
    }
    return null;
  }

  Refusal fenced(long id, short staleEpoch) {
    return new Refusal(
        ErrorCode.INVALID_PRODUCER_EPOCH,
        "Producer %d wrote with epoch %d, but has moved on to %d".formatted(id, staleEpoch, epoch));
  }

  static Refusal outOfOrder(Batch batch, int expected) {
    return new Refusal(
        ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER,
        "Producer %d sent sequence %d where %d was due"
            .formatted(batch.producerId(), batch.baseSequence(), expected));
  }

  /**
   * Whether this stored batch is a remembered one, or the one before them. That one says what is
   * due next if a truncation takes all the others. Of markers, it is the last.
   */
  boolean restsOn(Batch batch) {
    if (batch.isControl()) {
      return batch.baseOffset() == transacting.markerOffset();
    }
    if (recent.isEmpty()) {
      return false;
    }
    Stored oldest = recent.get(0);
    return batch.baseOffset() >= oldest.baseOffset
        || (batch.producerEpoch() == epoch && sequenceAfter(batch) == oldest.baseSequence);
  }

  ActiveProducer describe(long id) {
    boolean endsInMarker = recent.isEmpty() || transacting.markerOffset() > last().baseOffset;
    return new ActiveProducer(
        id,
        epoch,
        recent.isEmpty() ? -1 : (nextSequence - 1) & Integer.MAX_VALUE,
        endsInMarker ? transacting.markerTimestamp() : last().maxTimestamp,
        transacting.coordinatorEpoch(),
        transacting.openedAt());
  }

  private static Transacting transactingOf(@Nullable Producer producer) {
    return producer == null ? Transacting.NEVER : producer.transacting;
  }

  /** Sequence numbers wrap to 0 after the largest int. */
  private static int sequenceAfter(Batch batch) {
    return (batch.baseSequence() + batch.lastOffsetDelta() + 1) & Integer.MAX_VALUE;
  }

  Stored last() {
    return recent.get(recent.size() - 1);
  }
}
