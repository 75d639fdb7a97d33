package dev.millrace.simulation;

import dev.millrace.model.ErrorCode;
import dev.millrace.partition.PartitionRequest.Chunk;
import dev.millrace.partition.PartitionRequest.FindOffset;
import dev.millrace.partition.PartitionRequest.Found;
import dev.millrace.partition.PartitionRequest.Landmark;
import dev.millrace.partition.PartitionRequest.Read;
import dev.millrace.record.Batch;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;

/** Reads one partition, and enters all that it is shown in the ledger. */
final class Reader {
  private final Cluster cluster;
  private final Ledger ledger;
  private long offset;
  private boolean isAtEnd;

  Reader(Cluster cluster, Ledger ledger) {
    this.cluster = cluster;
    this.ledger = ledger;
  }

  /** Whether it has read as far as any client was told. */
  boolean isAtEnd() {
    return isAtEnd;
  }

  void rewind() {
    offset = 0;
  }

  void step() {
    Route.find(cluster, ledger.id())
        .ifPresent(
            route ->
                route.ask(
                    new Read(ledger.id(), route.epoch(), offset, 4000, true),
                    chunk -> onChunk(route, chunk),
                    code -> onRefusal(route, code)));
  }

  private void onChunk(Route route, Chunk chunk) {
    ledger.onServed(route.leader(), route.epoch());
    ByteBuf bytes = Unpooled.buffer();
    try {
      chunk.payload().copyTo(bytes);
    } catch (IOException truncated) {
      return;
    } finally {
      chunk.payload().release();
    }
    while (bytes.isReadable()) {
      Batch batch = Batch.of(bytes);
      Invariant.NO_OFFSET_THAT_WAS_SEEN_CHANGES.require(
          batch.checksumMatches(), () -> ledger + " serves a damaged batch");
      cluster.trace.saw(Sight.READ);
      ledger.onTold(route.epoch(), StoredBatch.of(batch), false);
      bytes.skipBytes(batch.size());
    }
    offset = chunk.nextOffset();
    isAtEnd = offset >= ledger.toldEndOffset();
  }

  private void onRefusal(Route route, ErrorCode code) {
    if (code == ErrorCode.OFFSET_OUT_OF_RANGE) {
      route.ask(
          new FindOffset(ledger.id(), route.epoch(), Landmark.EARLIEST, 0),
          found -> {
            offset = ((Found.At) found).offset();
            if (offset > 0) {
              cluster.trace.saw(Sight.START_MOVED);
            }
          },
          refusal -> {});
    }
  }
}
