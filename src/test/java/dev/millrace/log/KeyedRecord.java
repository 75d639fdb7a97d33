package dev.millrace.log;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.record.Batch;
import dev.millrace.record.BatchBuilder;
import dev.millrace.record.CompressionCodec;
import dev.millrace.record.Header;
import dev.millrace.record.RecordContents;
import dev.millrace.record.RecordCursor;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.List;

/** A record with a key, as a test wrote or read it. A null value makes it a tombstone. */
record KeyedRecord(long offset, int epoch, long timestamp, String key, String value) {
  private static final List<Header> HEADERS = List.of(new Header("h", new byte[] {1}));

  /** The records must have consecutive offsets. */
  static ByteBuf batchOf(List<KeyedRecord> records, CompressionCodec codec) {
    var builder = new BatchBuilder();
    for (KeyedRecord each : records) {
      builder.add(new RecordContents(each.timestamp, bytes(each.key), bytes(each.value), HEADERS));
    }
    ByteBuf batch = builder.build(codec);
    Batch.of(batch).assignOffset(records.get(0).offset, records.get(0).epoch);
    return batch;
  }

  static List<KeyedRecord> in(List<ByteBuf> batches) {
    List<KeyedRecord> all = new ArrayList<>();
    for (ByteBuf bytes : batches) {
      Batch batch = Batch.of(bytes);
      int before = all.size();
      for (var at = new RecordCursor(batch); at.next(); ) {
        all.add(
            new KeyedRecord(
                at.offset(),
                batch.leaderEpoch(),
                at.timestamp(),
                text(at.key()),
                text(at.value())));
      }
      if (!batch.checksumMatches() || batch.recordCount() != all.size() - before) {
        throw new AssertionError("The batch at offset " + batch.baseOffset() + " is not valid");
      }
    }
    return all;
  }

  private static byte[] bytes(String text) {
    return text == null ? null : text.getBytes(UTF_8);
  }

  private static String text(byte[] bytes) {
    return bytes == null ? null : new String(bytes, UTF_8);
  }
}
