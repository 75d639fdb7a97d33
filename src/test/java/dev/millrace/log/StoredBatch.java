package dev.millrace.log;

import dev.millrace.log.read.Slice;
import dev.millrace.record.Batch;
import dev.millrace.record.BatchBuilder;
import dev.millrace.record.CompressionCodec;
import dev.millrace.record.RecordContents;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;

/** A batch that a test has made, with the timestamp of each record. */
public record StoredBatch(ByteBuf bytes, List<Long> timestamps) {
  public static StoredBatch of(
      long offset, int epoch, CompressionCodec codec, int valueBytes, long... timestamps) {
    BatchBuilder builder = new BatchBuilder();
    Random random = new Random(offset * 31 + timestamps[0]);
    for (long timestamp : timestamps) {
      byte[] value = new byte[valueBytes];
      random.nextBytes(value);
      builder.add(new RecordContents(timestamp, null, value, List.of()));
    }
    ByteBuf bytes = builder.build(codec);
    Batch.of(bytes).assignOffset(offset, epoch);
    return new StoredBatch(bytes, LongStream.of(timestamps).boxed().toList());
  }

  long base() {
    return Batch.of(bytes).baseOffset();
  }

  long next() {
    return Batch.of(bytes).nextOffset();
  }

  int epoch() {
    return Batch.of(bytes).leaderEpoch();
  }

  int size() {
    return bytes.readableBytes();
  }

  AppliedBatches.Applied applied() {
    return new AppliedBatches.Applied(base(), Batch.of(bytes).storedChecksum());
  }

  static List<ByteBuf> buffers(List<StoredBatch> batches) {
    return batches.stream().map(StoredBatch::bytes).toList();
  }

  /** The slice's batches, one buffer each. The slice is not released. */
  static List<ByteBuf> split(Slice slice) throws IOException {
    ByteBuf all = Unpooled.wrappedBuffer(new byte[slice.size()]).clear();
    slice.copyTo(all);
    List<ByteBuf> batches = new ArrayList<>();
    while (all.isReadable()) {
      batches.add(all.readSlice(Batch.of(all).size()));
    }
    return batches;
  }
}
