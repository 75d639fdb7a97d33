package dev.millrace.partition;

import dev.millrace.log.Log;
import dev.millrace.partition.PartitionRequest.Append;
import dev.millrace.partition.PartitionRequest.Appended;
import dev.millrace.partition.Producer.Stored;
import dev.millrace.record.Batch;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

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
      producer = staged.getOrDefault(batch.producerId(), producers.find(batch.producerId()));
      Stored original = producer == null ? null : producer.originalOf(batch);
      if (original != null) {
        buffer.release();
        long time = logAppendTime ? original.maxTimestamp() : Batch.NO_TIMESTAMP;
        return await(request, original.baseOffset(), original.nextOffset(), time, 0);
      }
    }
    batch.place(nextOffset, leaderEpoch);
    if (logAppendTime) {
      batch.stampLogAppendTime(nowMs);
    }
    if (batch.hasProducer()) {
      staged.put(batch.producerId(), Producer.after(producer, batch, nowMs));
    }
    batches.add(buffer);
    bytes += batch.size();
    nextOffset = batch.nextOffset();
    long time = logAppendTime ? nowMs : Batch.NO_TIMESTAMP;
    return await(request, batch.baseOffset(), nextOffset, time, batch.size());
  }

  long bytes() {
    return bytes;
  }

  /** Returns the writes, which now wait to be committed. After a failure, call {@link #abandon}. */
  List<Write> store(long nowMs) throws IOException {
    if (!batches.isEmpty()) {
      log.append(batches, nowMs);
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

  private Future<Appended> await(
      Append request, long baseOffset, long endOffset, long time, int size) {
    long deadlineMs = beganMs + request.timeoutMs();
    var write =
        new Write(
            baseOffset,
            endOffset,
            time,
            size,
            request.awaitCommit(),
            deadlineMs,
            Promise.promise());
    writes.add(write);
    return write.answer().future();
  }
}
