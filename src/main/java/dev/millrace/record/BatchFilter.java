package dev.millrace.record;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.buffer.UnpooledHeapByteBuf;
import java.util.function.Predicate;

/** Removes records from a stored batch. */
public final class BatchFilter {
  private BatchFilter() {}

  /**
   * The batch with only the records that pass, or the batch itself if all do. It covers the same
   * offsets and sequence numbers, even if it has no records left, and each record keeps its bytes.
   */
  public static Batch retain(Batch batch, Predicate<RecordCursor> passes) {
    ByteBuf kept =
        new UnpooledHeapByteBuf(UnpooledByteBufAllocator.DEFAULT, 256, Integer.MAX_VALUE);
    int count = 0;
    long maxTimestamp = Batch.NO_TIMESTAMP;
    for (var records = new RecordCursor(batch); records.next(); ) {
      if (passes.test(records)) {
        records.copyTo(kept);
        maxTimestamp = Math.max(maxTimestamp, records.timestamp());
        count++;
      }
    }
    if (count == batch.recordCount()) {
      return batch;
    }
    Batch header = batch.copyOfHeader();
    header
        .buffer()
        .setInt(Batch.COUNT_AT, count)
        .setLong(Batch.MAX_TIMESTAMP_AT, count == 0 ? batch.maxTimestamp() : maxTimestamp);
    return Batch.of(
        BatchBuilder.assemble(header, kept, count == 0 ? CompressionCodec.NONE : batch.codec()));
  }

  /** A copy that belongs to no transaction, and so needs no marker. */
  public static Batch outsideTransaction(Batch batch) {
    byte[] bytes = ByteBufUtil.getBytes(batch.buffer(), batch.at(), batch.size());
    Batch copy = Batch.of(Unpooled.wrappedBuffer(bytes));
    copy.buffer().setShort(Batch.ATTRIBUTES_AT, batch.attributes() & ~Batch.TRANSACTIONAL_FLAG);
    copy.updateChecksum();
    return copy;
  }
}
