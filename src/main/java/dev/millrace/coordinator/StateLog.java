package dev.millrace.coordinator;

import dev.millrace.bus.Address;
import dev.millrace.bus.Courier;
import dev.millrace.bus.Loop;
import dev.millrace.metadata.Topic;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Refusal;
import dev.millrace.partition.PartitionRequest.Append;
import dev.millrace.partition.PartitionRequest.Chunk;
import dev.millrace.partition.PartitionRequest.FindEpochEnd;
import dev.millrace.partition.PartitionRequest.FindOffset;
import dev.millrace.partition.PartitionRequest.Found;
import dev.millrace.partition.PartitionRequest.Landmark;
import dev.millrace.partition.PartitionRequest.Read;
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
record StateLog(
    Loop loop, Courier courier, Address owner, String topic, PartitionId partition, int epoch) {
  private static final int CHUNK_BYTES = 256 << 10;
  private static final int COMMIT_TIMEOUT_MS = 5000;
  private static final long COMMIT_POLL_MS = 20;
  private static final int ENTRIES_A_TURN = 2000;

  /** Completes once the batch is committed. */
  Future<Void> append(ByteBuf batch) {
    return courier
        .ask(owner, new Append(partition, epoch, batch, true, COMMIT_TIMEOUT_MS))
        .mapEmpty();
  }

  /**
   * Hands each key's last value to the reader, a few in each turn of the loop. That includes those
   * of earlier leaders that are not committed yet, because they will be. It skips no damage.
   * Completes with the offset at which the log ends.
   */
  <E> Future<Long> replay(Layout<E> layout, Consumer<E> reader, BooleanSupplier wanted) {
    Future<Found> start =
        courier.ask(owner, new FindOffset(partition, epoch, Landmark.EARLIEST, 0));
    Future<Found> end = courier.ask(owner, new FindEpochEnd(partition, epoch, epoch));
    var latest = new LatestEntries<>(layout);
    long beganMs = loop.steadyMs();
    return Future.all(start, end)
        .compose(
            unused -> {
              var replay =
                  new Replay<>(this, layout, latest::add, wanted, offsetOf(end), Promise.promise());
              replay.readFrom(offsetOf(start));
              return replay.done().future();
            })
        .compose(
            unused -> {
              if (loop.steadyMs() - beganMs >= Topic.INTERNAL_TOMBSTONE_MS) {
                throw new Refusal(
                    ErrorCode.REQUEST_TIMED_OUT,
                    "Reading took so long that compaction may have removed a tombstone on the way");
              }
              Promise<Void> done = Promise.promise();
              handOver(latest.iterator(), reader, wanted, done);
              return done.future().map(offsetOf(end));
            });
  }

  private <E> void handOver(
      Iterator<E> entries, Consumer<E> reader, BooleanSupplier wanted, Promise<Void> done) {
    try {
      for (int i = 0; i < ENTRIES_A_TURN; i++) {
        if (!entries.hasNext() || !wanted.getAsBoolean()) {
          done.complete();
          return;
        }
        reader.accept(entries.next());
      }
      loop.execute(() -> handOver(entries, reader, wanted, done));
    } catch (RuntimeException failure) {
      done.tryFail(failure);
    }
  }

  @Override
  public String toString() {
    return topic + "-" + partition.index();
  }

  private static long offsetOf(Future<Found> edge) {
    return ((Found.At) edge.result()).offset();
  }

  private record Replay<E>(
      StateLog log,
      Layout<E> layout,
      Consumer<E> reader,
      BooleanSupplier wanted,
      long endOffset,
      Promise<Void> done) {

    void readFrom(long offset) {
      if (offset >= endOffset || !wanted.getAsBoolean()) {
        done.complete();
        return;
      }
      log.courier
          .ask(log.owner, new Read(log.partition, log.epoch, offset, CHUNK_BYTES, true))
          .map(this::take)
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

    private long take(Chunk chunk) {
      ByteBuf bytes = Unpooled.wrappedBuffer(new byte[chunk.payload().size()]).clear();
      try {
        chunk.payload().copyTo(bytes);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      } finally {
        chunk.payload().release();
      }
      for (int at = 0; at < bytes.writerIndex() && wanted.getAsBoolean(); ) {
        Batch batch = new Batch(bytes, at);
        take(batch);
        at += batch.size();
      }
      return chunk.nextOffset();
    }

    private void take(Batch batch) {
      try {
        if (!batch.checksumMatches()) {
          throw new IllegalArgumentException("its checksum is wrong");
        }
        for (var records = new RecordCursor(batch); records.next(); ) {
          reader.accept(layout.decode(records.key(), records.value()));
        }
      } catch (RuntimeException e) {
        throw new Refusal(
            ErrorCode.CORRUPT_MESSAGE,
            "The batch at offset %d cannot be read: %s"
                .formatted(batch.baseOffset(), e.getMessage()));
      }
    }
  }
}
