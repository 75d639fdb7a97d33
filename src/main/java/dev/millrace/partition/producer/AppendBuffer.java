package dev.millrace.partition.producer;

import dev.millrace.log.Log;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.partition.api.PartitionRequest.Append;
import dev.millrace.partition.api.PartitionRequest.AppendResult;
import dev.millrace.partition.api.PartitionRequest.TransactionVerification;
import dev.millrace.partition.api.PartitionRequest.WriteTxnMarker;
import dev.millrace.partition.producer.ProducerState.BatchMetadata;
import dev.millrace.record.Batch;
import dev.millrace.record.TransactionMarker;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Collects the batches that reach one partition in one loop turn for a single log append. It
 * validates each against its producer's state, drops duplicates and assigns offsets. Producer state
 * changes only when the append succeeds.
 */
public final class AppendBuffer {
  private final Log log;
  private final ProducerStateManager producers;
  private final int leaderEpoch;
  private final boolean logAppendTime;
  private final long createdMs;
  private final List<ByteBuf> batches = new ArrayList<>();
  private final List<PendingWrite> writes = new ArrayList<>();
  private final Map<Long, ProducerState> updatedProducers = new HashMap<>();
  private final Map<Long, Long> verifications = new HashMap<>();
  private long nextOffset;
  private long bytes;

  public AppendBuffer(
      Log log,
      ProducerStateManager producers,
      int leaderEpoch,
      boolean logAppendTime,
      long createdMs) {
    this.log = log;
    this.producers = producers;
    this.leaderEpoch = leaderEpoch;
    this.logAppendTime = logAppendTime;
    this.createdMs = createdMs;
    nextOffset = log.endOffset();
  }

  /**
   * Takes ownership of the batch, unless it throws. A duplicate is acknowledged with the original's
   * offset.
   */
  public Future<AppendResult> add(Append request, long nowMs) {
    ByteBuf buffer = request.batch();
    Batch batch = Batch.of(buffer);
    ProducerState producer = null;
    if (batch.hasProducer()) {
      producer = find(batch.producerId());
      if (TransactionValidator.lacksVerification(producer, batch, request.verification())) {
        producers.awaitRetryOf(batch, nowMs);
        throw TransactionValidator.notInTransaction(batch);
      }
      if (request.followsUnacknowledged() && (producer == null || !producer.isStored())) {
        throw new BrokerException(
            ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER,
            "The batch that producer " + batch.producerId() + " sent before this one was rejected");
      }
      BatchMetadata duplicate =
          producer == null || producer.isSupersededBy(batch) ? null : producer.findDuplicate(batch);
      if (duplicate != null) {
        buffer.release();
        long appendTime = logAppendTime ? duplicate.maxTimestamp() : Batch.NO_TIMESTAMP;
        return addPendingWrite(
            request, duplicate.baseOffset(), duplicate.nextOffset(), appendTime, 0);
      }
      TransactionValidator.validateBatch(producer, batch, request.verification());
    } else if (batch.isTransactional()) {
      throw TransactionValidator.notInTransaction(batch);
    }
    assignOffsets(buffer, nowMs);
    if (batch.hasProducer()) {
      updatedProducers.put(
          batch.producerId(),
          withVerification(ProducerState.afterBatch(producer, batch, nowMs), request));
    }
    long appendTime = logAppendTime ? nowMs : Batch.NO_TIMESTAMP;
    return addPendingWrite(request, batch.baseOffset(), nextOffset, appendTime, batch.size());
  }

  /** A duplicate or late marker is acknowledged when the producer's last marker is committed. */
  public Future<AppendResult> add(WriteTxnMarker request, long nowMs) {
    long id = request.marker().producerId();
    ProducerState producer = find(id);
    TransactionMarker marker = TransactionValidator.validateMarker(producer, request.marker());
    int size = 0;
    if (marker != null) {
      ByteBuf buffer = marker.toBatch(nowMs);
      size = buffer.readableBytes();
      assignOffsets(buffer, nowMs);
      producer = ProducerState.afterMarker(producer, Batch.of(buffer), marker, nowMs);
      updatedProducers.put(id, producer);
    }
    long offset = Objects.requireNonNull(producer).transaction().markerOffset();
    return addPendingWrite(true, request.timeoutMs(), offset, offset + 1, Batch.NO_TIMESTAMP, size);
  }

  public long bytes() {
    return bytes;
  }

  /**
   * Appends to the log, and returns the writes that wait to be committed. After a failure, call
   * {@link #failForRetry}.
   */
  public List<PendingWrite> write(long nowMs) throws IOException {
    if (!batches.isEmpty()) {
      log.append(batches, nowMs);
      verifications.forEach(producers::recordVerification);
    }
    batches.forEach(ByteBuf::release);
    return writes;
  }

  /** Fails the writes, and expects their producers to retry at this leader. */
  public void failForRetry(Throwable reason, long nowMs) {
    batches.forEach(batch -> producers.awaitRetryOf(Batch.of(batch), nowMs));
    discard(reason);
  }

  public void discard(Throwable reason) {
    batches.forEach(ByteBuf::release);
    writes.forEach(write -> write.response().fail(reason));
  }

  private @Nullable ProducerState find(long producerId) {
    return updatedProducers.getOrDefault(producerId, producers.find(producerId));
  }

  private void assignOffsets(ByteBuf buffer, long nowMs) {
    Batch batch = Batch.of(buffer);
    batch.assignOffset(nextOffset, leaderEpoch);
    if (logAppendTime) {
      batch.stampLogAppendTime(nowMs);
    }
    batches.add(buffer);
    bytes += batch.size();
    nextOffset = batch.nextOffset();
  }

  /** Only the verification that opens a transaction is recorded. */
  private ProducerState withVerification(ProducerState producer, Append request) {
    TransactionVerification verification = request.verification();
    Batch batch = Batch.of(request.batch());
    if (verification == null || producer.transaction().firstOffset() != batch.baseOffset()) {
      return producer;
    }
    verifications.put(batch.producerId(), verification.position());
    return producer.with(producer.transaction().verifiedAt(verification.position()));
  }

  private Future<AppendResult> addPendingWrite(
      Append request, long baseOffset, long endOffset, long appendTime, int size) {
    return addPendingWrite(
        request.acksAll(), request.timeoutMs(), baseOffset, endOffset, appendTime, size);
  }

  private Future<AppendResult> addPendingWrite(
      boolean awaitsCommit,
      int timeoutMs,
      long baseOffset,
      long endOffset,
      long appendTime,
      int size) {
    var write =
        new PendingWrite(
            baseOffset,
            endOffset,
            appendTime,
            size,
            awaitsCommit,
            createdMs + timeoutMs,
            Promise.promise());
    writes.add(write);
    return write.response().future();
  }
}
