package dev.millrace.partition;

import dev.millrace.log.Log;
import dev.millrace.partition.PartitionRequest.Append;
import dev.millrace.partition.PartitionRequest.Appended;
import dev.millrace.partition.PartitionRequest.Voucher;
import dev.millrace.partition.PartitionRequest.WriteMarker;
import dev.millrace.partition.Producer.Stored;
import dev.millrace.record.Batch;
import dev.millrace.record.Marker;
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
 * The batches that reached one partition in one loop turn, on their way into a single write. They
 * change nothing until that write succeeds.
 */
final class Staging {
  private final Log log;
  private final Producers producers;
  private final int leaderEpoch;
  private final boolean logAppendTime;
  private final long beganMs;
  private final List<ByteBuf> batches = new ArrayList<>();
  private final List<Write> writes = new ArrayList<>();
  private final Map<Long, Producer> staged = new HashMap<>();
  private final Map<Long, Long> vouchers = new HashMap<>();
  private long nextOffset;
  private long bytes;

  Staging(Log log, Producers producers, int leaderEpoch, boolean logAppendTime, long beganMs) {
    this.log = log;
    this.producers = producers;
    this.leaderEpoch = leaderEpoch;
    this.logAppendTime = logAppendTime;
    this.beganMs = beganMs;
    nextOffset = log.endOffset();
  }

  /** Takes the batch over, unless it throws. A retry is answered with its original's place. */
  Future<Appended> add(Append request, long nowMs) {
    ByteBuf buffer = request.batch();
    Batch batch = Batch.of(buffer);
    Producer producer = null;
    if (batch.hasProducer()) {
      producer = find(batch.producerId());
      if (TransactionRules.lacksVoucher(producer, batch, request.voucher())) {
        producers.awaitRetryOf(batch, nowMs);
        throw TransactionRules.notInTransaction(batch);
      }
      Stored original =
          producer == null || producer.givesWayTo(batch) ? null : producer.originalOf(batch);
      if (original != null) {
        buffer.release();
        long time = logAppendTime ? original.maxTimestamp() : Batch.NO_TIMESTAMP;
        return await(request, original.baseOffset(), original.nextOffset(), time, 0);
      }
      TransactionRules.requireFit(producer, batch, request.voucher());
    } else if (batch.isTransactional()) {
      throw TransactionRules.notInTransaction(batch);
    }
    place(buffer, nowMs);
    if (batch.hasProducer()) {
      staged.put(batch.producerId(), vouched(Producer.after(producer, batch, nowMs), request));
    }
    long time = logAppendTime ? nowMs : Batch.NO_TIMESTAMP;
    return await(request, batch.baseOffset(), nextOffset, time, batch.size());
  }

  /** One that comes again, or late, is answered when the producer's last marker is committed. */
  Future<Appended> add(WriteMarker request, long nowMs) {
    long id = request.marker().producerId();
    Producer producer = find(id);
    Marker marker = TransactionRules.admit(producer, request.marker());
    int size = 0;
    if (marker != null) {
      ByteBuf buffer = marker.toBatch(nowMs);
      size = buffer.readableBytes();
      place(buffer, nowMs);
      producer = Producer.afterMarker(producer, Batch.of(buffer), marker, nowMs);
      staged.put(id, producer);
    }
    long offset = Objects.requireNonNull(producer).transacting().markerOffset();
    return await(true, request.timeoutMs(), offset, offset + 1, Batch.NO_TIMESTAMP, size);
  }

  long bytes() {
    return bytes;
  }

  /** Returns the writes, which now wait to be committed. After a failure, call {@link #abandon}. */
  List<Write> store(long nowMs) throws IOException {
    if (!batches.isEmpty()) {
      log.append(batches, nowMs);
      vouchers.forEach(producers::vouch);
    }
    batches.forEach(ByteBuf::release);
    return writes;
  }

  /** The batches will be sent here again. */
  void abandon(Throwable reason, long nowMs) {
    batches.forEach(batch -> producers.awaitRetryOf(Batch.of(batch), nowMs));
    discard(reason);
  }

  void discard(Throwable reason) {
    batches.forEach(ByteBuf::release);
    writes.forEach(write -> write.answer().fail(reason));
  }

  private @Nullable Producer find(long producerId) {
    return staged.getOrDefault(producerId, producers.find(producerId));
  }

  private void place(ByteBuf buffer, long nowMs) {
    Batch batch = Batch.of(buffer);
    batch.place(nextOffset, leaderEpoch);
    if (logAppendTime) {
      batch.stampLogAppendTime(nowMs);
    }
    batches.add(buffer);
    bytes += batch.size();
    nextOffset = batch.nextOffset();
  }

  /** Only the voucher that opens a transaction says anything about it. */
  private Producer vouched(Producer producer, Append request) {
    Voucher voucher = request.voucher();
    Batch batch = Batch.of(request.batch());
    if (voucher == null || producer.transacting().openedAt() != batch.baseOffset()) {
      return producer;
    }
    vouchers.put(batch.producerId(), voucher.position());
    return producer.with(producer.transacting().vouchedAt(voucher.position()));
  }

  private Future<Appended> await(
      Append request, long baseOffset, long endOffset, long time, int size) {
    return await(request.awaitCommit(), request.timeoutMs(), baseOffset, endOffset, time, size);
  }

  private Future<Appended> await(
      boolean awaitsCommit, int timeoutMs, long baseOffset, long endOffset, long time, int size) {
    var write =
        new Write(
            baseOffset,
            endOffset,
            time,
            size,
            awaitsCommit,
            beganMs + timeoutMs,
            Promise.promise());
    writes.add(write);
    return write.answer().future();
  }
}
