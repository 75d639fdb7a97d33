package dev.millrace.coordinator;

import dev.millrace.bus.Address;
import dev.millrace.bus.Loop;
import dev.millrace.bus.RpcEndpoint;
import dev.millrace.metadata.Topic;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.partition.api.PartitionRequest.Append;
import dev.millrace.partition.api.PartitionRequest.ListOffset;
import dev.millrace.partition.api.PartitionRequest.OffsetForLeaderEpoch;
import dev.millrace.partition.api.PartitionRequest.OffsetKind;
import dev.millrace.partition.api.PartitionRequest.OffsetResult;
import dev.millrace.partition.api.PartitionRequest.Read;
import dev.millrace.partition.api.PartitionRequest.ReadResult;
import dev.millrace.record.Batch;
import dev.millrace.record.RecordCursor;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Iterator;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** One partition of a coordinator's log, under one leader epoch. */
record CoordinatorLog(
    Loop loop, RpcEndpoint rpc, Address owner, String topic, PartitionId partition, int epoch) {
  private static final int CHUNK_BYTES = 256 << 10;
  private static final int COMMIT_TIMEOUT_MS = 5000;
  private static final long COMMIT_POLL_MS = 20;
  private static final int RECORDS_PER_TURN = 2000;

  /** Completes once the batch is committed. */
  Future<Void> append(ByteBuf batch) {
    return rpc.call(owner, new Append(partition, epoch, batch, true, COMMIT_TIMEOUT_MS)).mapEmpty();
  }

  /**
   * Passes each key's last value to the reader, a limited number in each loop turn. That includes
   * earlier leaders' records that are not committed yet, because they will be. A corrupt batch
   * fails the replay. Completes with the log end offset.
   */
  <E> Future<Long> replay(
      CoordinatorRecordSerde<E> serde, Consumer<E> reader, BooleanSupplier isWanted) {
    Future<OffsetResult> start =
        rpc.call(owner, new ListOffset(partition, epoch, OffsetKind.EARLIEST, 0));
    Future<OffsetResult> end = rpc.call(owner, new OffsetForLeaderEpoch(partition, epoch, epoch));
    var latest = new LatestRecords<>(serde);
    long startMs = loop.monotonicMs();
    return Future.all(start, end)
        .compose(
            unused -> {
              var replay =
                  new Replay<>(
                      this, serde, latest::add, isWanted, offsetOf(end), Promise.promise());
              replay.readFrom(offsetOf(start));
              return replay.done().future();
            })
        .compose(
            unused -> {
              if (loop.monotonicMs() - startMs >= Topic.INTERNAL_TOMBSTONE_MS) {
                throw new BrokerException(
                    ErrorCode.REQUEST_TIMED_OUT,
                    "Reading took so long that compaction may have removed a tombstone on the way");
              }
              Promise<Void> done = Promise.promise();
              deliver(latest.iterator(), reader, isWanted, done);
              return done.future().map(offsetOf(end));
            });
  }

  private <E> void deliver(
      Iterator<E> records, Consumer<E> reader, BooleanSupplier isWanted, Promise<Void> done) {
    try {
      for (int i = 0; i < RECORDS_PER_TURN; i++) {
        if (!records.hasNext() || !isWanted.getAsBoolean()) {
          done.complete();
          return;
        }
        reader.accept(records.next());
      }
      loop.execute(() -> deliver(records, reader, isWanted, done));
    } catch (RuntimeException failure) {
      done.tryFail(failure);
    }
  }

  @Override
  public String toString() {
    return topic + "-" + partition.index();
  }

  private static long offsetOf(Future<OffsetResult> result) {
    return ((OffsetResult.Found) result.result()).offset();
  }

  private record Replay<E>(
      CoordinatorLog log,
      CoordinatorRecordSerde<E> serde,
      Consumer<E> reader,
      BooleanSupplier isWanted,
      long endOffset,
      Promise<Void> done) {

    void readFrom(long offset) {
      if (offset >= endOffset || !isWanted.getAsBoolean()) {
        done.complete();
        return;
      }
      log.rpc
          .call(log.owner, new Read(log.partition, log.epoch, offset, CHUNK_BYTES, true))
          .map(this::decode)
          .onFailure(done::fail)
          .onSuccess(
              next -> {
                if (next > offset) {
                  readFrom(next);
                } else {
                  log.loop.after(COMMIT_POLL_MS, () -> readFrom(offset));
                }
              });
    }

    private long decode(ReadResult chunk) {
      ByteBuf bytes = Unpooled.wrappedBuffer(new byte[chunk.payload().size()]).clear();
      try {
        chunk.payload().copyTo(bytes);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      } finally {
        chunk.payload().release();
      }
      for (int at = 0; at < bytes.writerIndex() && isWanted.getAsBoolean(); ) {
        Batch batch = new Batch(bytes, at);
        decode(batch);
        at += batch.size();
      }
      return chunk.nextOffset();
    }

    private void decode(Batch batch) {
      try {
        if (!batch.checksumMatches()) {
          throw new IllegalArgumentException("its checksum is wrong");
        }
        for (var records = new RecordCursor(batch); records.next(); ) {
          reader.accept(serde.decode(records.key(), records.value()));
        }
      } catch (RuntimeException e) {
        throw new BrokerException(
            ErrorCode.CORRUPT_MESSAGE,
            "The batch at offset %d cannot be read: %s"
                .formatted(batch.baseOffset(), e.getMessage()));
      }
    }
  }
}
