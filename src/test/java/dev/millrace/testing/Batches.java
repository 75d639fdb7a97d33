package dev.millrace.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.zip.CRC32C;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.record.internal.BaseRecords;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.Record;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.apache.kafka.common.utils.Utils;

/** Record batches as bytes, built and read by Kafka's own classes. */
public final class Batches {
  private Batches() {}

  public static byte[] of(String... values) {
    return in("none", records(values));
  }

  public static byte[] in(String codec, SimpleRecord... records) {
    return inLayout(2, codec, records);
  }

  /** Magic 0 and 1 are the classic layouts. */
  public static byte[] inLayout(int magic, String codec, SimpleRecord... records) {
    Compression compression = Compression.of(codec).build();
    return Utils.toArray(MemoryRecords.withRecords((byte) magic, compression, records).buffer());
  }

  public static SimpleRecord[] records(String... values) {
    long nowMs = System.currentTimeMillis();
    return Arrays.stream(values)
        .map(value -> new SimpleRecord(nowMs, value.getBytes(UTF_8)))
        .toArray(SimpleRecord[]::new);
  }

  public static byte[] at(String codec, long... timestamps) {
    return in(
        codec,
        Arrays.stream(timestamps)
            .mapToObj(timestamp -> new SimpleRecord(timestamp, "v".getBytes(UTF_8)))
            .toArray(SimpleRecord[]::new));
  }

  /** One record, in a batch of this size in all, from 200 to 8,000 bytes. */
  public static byte[] ofSize(int bytes) {
    return of("x".repeat(bytes - 70));
  }

  public static byte[] fromProducer(long id, int epoch, int sequence, String... values) {
    return changed(
        of(values), b -> b.putLong(43, id).putShort(51, (short) epoch).putInt(53, sequence));
  }

  /** A copy with the change, and a checksum that matches it. */
  public static byte[] changed(byte[] batch, Consumer<ByteBuffer> change) {
    ByteBuffer copy = ByteBuffer.wrap(batch.clone());
    change.accept(copy);
    var checksum = new CRC32C();
    checksum.update(copy.array(), 21, batch.length - 21);
    return copy.putInt(17, (int) checksum.getValue()).array();
  }

  /** A copy without a new checksum. */
  public static byte[] damaged(byte[] bytes, int at, int value) {
    byte[] copy = bytes.clone();
    copy[Math.floorMod(at, bytes.length)] = (byte) value;
    return copy;
  }

  public static byte[] joined(byte[]... parts) {
    var all = new ByteArrayOutputStream();
    Arrays.stream(parts).forEach(all::writeBytes);
    return all.toByteArray();
  }

  public static MemoryRecords wrap(byte[] bytes) {
    return MemoryRecords.readableRecords(ByteBuffer.wrap(bytes));
  }

  /** Reads as a consumer does, checksums included. */
  public static List<Record> read(BaseRecords records) {
    List<Record> all = new ArrayList<>();
    for (RecordBatch batch : ((MemoryRecords) records).batches()) {
      batch.ensureValid();
      batch.forEach(all::add);
    }
    return all;
  }

  public static List<String> values(BaseRecords records) {
    return read(records).stream().map(record -> Utils.utf8(record.value())).toList();
  }
}
