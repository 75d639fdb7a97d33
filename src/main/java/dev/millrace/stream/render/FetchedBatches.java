package dev.millrace.stream.render;

import dev.millrace.model.PartitionId;
import dev.millrace.model.Payload;
import dev.millrace.partition.api.PartitionRequest.ReadResult;
import dev.millrace.record.AbortedTxn;
import dev.millrace.record.Batch;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** The batches of one read of a partition, on the heap. The first may begin before the offset. */
public record FetchedBatches(
    PartitionId partition, long offset, long nextOffset, ByteBuf bytes, List<AbortedTxn> aborted) {

  /** Releases the payload, which was read at {@code offset}. May read from a file. */
  public static FetchedBatches copyOf(PartitionId partition, long offset, ReadResult read)
      throws IOException {
    Payload payload = read.payload();
    try {
      ByteBuf bytes = Unpooled.wrappedBuffer(new byte[payload.size()]);
      payload.copyTo(bytes.clear());
      return new FetchedBatches(partition, offset, read.nextOffset(), bytes, read.aborted());
    } finally {
      payload.release();
    }
  }

  public List<Batch> batches() {
    List<Batch> batches = new ArrayList<>();
    for (int position = 0; position < bytes.writerIndex(); ) {
      var batch = new Batch(bytes, position);
      batches.add(batch);
      position += batch.size();
    }
    return batches;
  }

  /** Whether compaction has removed anything from this range. */
  public boolean hasGaps() {
    long expected = offset;
    for (Batch batch : batches()) {
      if (batch.baseOffset() > expected || batch.recordCount() <= batch.lastOffsetDelta()) {
        return true;
      }
      expected = batch.nextOffset();
    }
    return expected < nextOffset;
  }

  /** Of the batch that holds the offset. 0 if there is none, or compaction has rewritten it. */
  public int checksumAt(long at) {
    for (Batch batch : batches()) {
      if (batch.baseOffset() <= at && at < batch.nextOffset()) {
        return batch.recordCount() > batch.lastOffsetDelta() ? batch.storedChecksum() : 0;
      }
    }
    return 0;
  }

  /** The leader epoch of the last batch that begins below the offset. */
  public int leaderEpochBefore(long end, int otherwise) {
    int epoch = otherwise;
    for (Batch batch : batches()) {
      epoch = batch.baseOffset() < end ? batch.leaderEpoch() : epoch;
    }
    return epoch;
  }
}
