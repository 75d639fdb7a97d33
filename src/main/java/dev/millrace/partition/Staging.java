package dev.millrace.partition;

import dev.millrace.log.Log;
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
  private final List<ByteBuf> batches = new ArrayList<>();
  private final List<Write> writes = new ArrayList<>();
  private final Map<Long, Producer> staged = new HashMap<>();
  private long nextOffset;
  private long bytes;

  Staging(Log log, Producers producers) {
    this.log = log;
    this.producers = producers;
    nextOffset = log.endOffset();
  }

  /** Takes the buffer over, unless it throws. A retry is answered with its original's place. */
  Future<Appended> add(ByteBuf buffer, int leaderEpoch, boolean logAppendTime, long nowMs) {
    Batch batch = Batch.of(buffer);
    Producer producer = null;
    if (batch.hasProducer()) {
      producer = staged.getOrDefault(batch.producerId(), producers.find(batch.producerId()));
      Stored original = producer == null ? null : producer.originalOf(batch);
      if (original != null) {
        buffer.release();
        long time = logAppendTime ? original.maxTimestamp() : Batch.NO_TIMESTAMP;
        return await(original.baseOffset(), original.nextOffset(), time, 0);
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
    return await(batch.baseOffset(), nextOffset, time, batch.size());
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

  void abandon(Throwable reason, long nowMs) {
    for (ByteBuf batch : batches) {
      producers.awaitRetryOf(Batch.of(batch), nowMs);
      batch.release();
    }
    writes.forEach(write -> write.answer().fail(reason));
  }

  private Future<Appended> await(long baseOffset, long endOffset, long logAppendTime, int size) {
    var write = new Write(baseOffset, endOffset, logAppendTime, size, Promise.promise());
    writes.add(write);
    return write.answer().future();
  }
}
