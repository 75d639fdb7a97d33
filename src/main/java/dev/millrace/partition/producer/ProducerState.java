package dev.millrace.partition.producer;

import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.partition.api.IdempotencyKeyWrite;
import dev.millrace.partition.api.PartitionRequest.ActiveProducer;
import dev.millrace.record.Batch;
import dev.millrace.record.TransactionMarker;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One producer's state in a partition, which tells its duplicates from its new batches. */
record ProducerState(
    short epoch,
    int nextSequence,
    long lastWriteMs,
    List<BatchMetadata> recentBatches,
    ProducerTransactionState transaction) {
  /** As many as a Kafka producer has in flight. */
  private static final int RETAINED_BATCHES = 5;

  record BatchMetadata(int baseSequence, int lastOffsetDelta, long baseOffset, long maxTimestamp) {
    long nextOffset() {
      return baseOffset + lastOffsetDelta + 1;
    }
  }

  /**
   * The state of a producer that has stored nothing, and whose rejected batch is expected again.
   */
  static ProducerState awaitingRetry(Batch batch, long nowMs) {
    return new ProducerState(
        batch.producerEpoch(),
        batch.baseSequence(),
        nowMs,
        List.of(),
        ProducerTransactionState.INITIAL);
  }

  /**
   * A marker with a new epoch resets the sequence. Otherwise the sequence continues across
   * transactions.
   */
  static ProducerState afterMarker(
      @Nullable ProducerState before, Batch batch, TransactionMarker marker, long nowMs) {
    ProducerTransactionState ended = transactionOf(before).afterMarker(batch, marker);
    return before == null || !before.isStored() || batch.producerEpoch() > before.epoch
        ? new ProducerState(batch.producerEpoch(), 0, nowMs, List.of(), ended)
        : new ProducerState(before.epoch, before.nextSequence, nowMs, before.recentBatches, ended);
  }

  static ProducerState afterBatch(@Nullable ProducerState before, Batch batch, long nowMs) {
    List<BatchMetadata> recentBatches =
        new ArrayList<>(
            IdempotencyKeyWrite.isKeyProducerId(batch.producerId()) ? 1 : RETAINED_BATCHES);
    if (before != null
        && before.epoch == batch.producerEpoch()
        && before.nextSequence == batch.baseSequence()) {
      int known = before.recentBatches.size();
      recentBatches.addAll(
          before.recentBatches.subList(Math.max(0, known - RETAINED_BATCHES + 1), known));
    }
    recentBatches.add(
        new BatchMetadata(
            batch.baseSequence(),
            batch.lastOffsetDelta(),
            batch.baseOffset(),
            batch.maxTimestamp()));

    return new ProducerState(
        batch.producerEpoch(),
        batch.nextSequence(),
        nowMs,
        recentBatches,
        transactionOf(before).afterRecords(batch));
  }

  /** Whether this state comes from the log, as opposed to a rejected batch. */
  boolean isStored() {
    return !recentBatches.isEmpty() || transaction.hasMarker();
  }

  /**
   * Whether the batch replaces the one whose retry is awaited. An earlier batch may have been
   * rejected before it reached the partition. And the awaited batch may have been rejected for
   * being in no transaction, and must then fence nobody.
   */
  boolean isSupersededBy(Batch batch) {
    return !isStored()
        && (batch.producerEpoch() == epoch
            ? batch.baseSequence() < nextSequence
            : batch.isTransactional());
  }

  ProducerState with(ProducerTransactionState changed) {
    return new ProducerState(epoch, nextSequence, lastWriteMs, recentBatches, changed);
  }

  /**
   * The stored batch that this one duplicates, or null if it is next in sequence. Any other batch
   * is rejected.
   */
  @Nullable BatchMetadata findDuplicate(Batch batch) {
    if (batch.producerEpoch() == epoch) {
      for (BatchMetadata stored : recentBatches) {
        if (stored.baseSequence == batch.baseSequence()
            && stored.lastOffsetDelta == batch.lastOffsetDelta()) {
          return stored;
        }
      }
    }
    if (IdempotencyKeyWrite.isKeyProducerId(batch.producerId())) {
      throw IdempotencyKeyWrite.reusedError();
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

  BrokerException fenced(long id, short staleEpoch) {
    return new BrokerException(
        ErrorCode.INVALID_PRODUCER_EPOCH,
        "Producer %d wrote with epoch %d, but has moved on to %d".formatted(id, staleEpoch, epoch));
  }

  static BrokerException outOfOrder(Batch batch, int expected) {
    return new BrokerException(
        ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER,
        "Producer %d sent sequence %d where %d was due"
            .formatted(batch.producerId(), batch.baseSequence(), expected));
  }

  /**
   * Whether this state depends on the stored batch: a retained one, the last marker, or the batch
   * before the retained ones, which gives the next sequence if a truncation removes them all.
   */
  boolean dependsOn(Batch batch) {
    if (batch.isControl()) {
      return batch.baseOffset() == transaction.markerOffset();
    }
    if (recentBatches.isEmpty()) {
      return false;
    }
    BatchMetadata oldest = recentBatches.get(0);
    return batch.baseOffset() >= oldest.baseOffset
        || (batch.producerEpoch() == epoch && batch.nextSequence() == oldest.baseSequence);
  }

  ActiveProducer describe(long id) {
    boolean endsInMarker =
        recentBatches.isEmpty() || transaction.markerOffset() > lastBatch().baseOffset;
    return new ActiveProducer(
        id,
        epoch,
        recentBatches.isEmpty() ? -1 : (nextSequence - 1) & Integer.MAX_VALUE,
        endsInMarker ? transaction.markerTimestamp() : lastBatch().maxTimestamp,
        transaction.coordinatorEpoch(),
        transaction.firstOffset());
  }

  private static ProducerTransactionState transactionOf(@Nullable ProducerState producer) {
    return producer == null ? ProducerTransactionState.INITIAL : producer.transaction;
  }

  BatchMetadata lastBatch() {
    return recentBatches.get(recentBatches.size() - 1);
  }
}
