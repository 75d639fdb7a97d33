package dev.millrace.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.record.Batch;
import dev.millrace.record.CompressionCodec;
import dev.millrace.record.Header;
import dev.millrace.record.RecordContents;
import dev.millrace.record.RecordCursor;
import dev.millrace.testing.Batches;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.record.internal.Record;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.common.utils.internals.ByteBufferOutputStream;

/** Records as Millrace and as Kafka's client read them, in a form that can be compared. */
final class Records {
  static final long NOW_MS = 1_700_000_000_000L;

  /** In the order of their ids. */
  static final List<CompressionCodec> CODECS =
      List.of(
          CompressionCodec.NONE,
          CompressionCodec.GZIP,
          CompressionCodec.SNAPPY,
          CompressionCodec.LZ4,
          CompressionCodec.ZSTD);

  static final List<RecordContents> SAMPLES =
      List.of(
          new RecordContents(NOW_MS, utf8("key"), utf8("{\"a\":[1,\"\\u00e9\"]}"), List.of()),
          new RecordContents(
              NOW_MS - 5, null, utf8("é\n".repeat(30)), List.of(new Header("h", null))),
          new RecordContents(
              NOW_MS + 300, new byte[] {-1}, null, List.of(new Header("", utf8("v")))));

  record Seen(long offset, long timestamp, ByteBuffer key, ByteBuffer value, List<?> headers) {
    Seen withoutHeaders() {
      return new Seen(offset, timestamp, key, value, List.of());
    }
  }

  private Records() {}

  static byte[] utf8(String text) {
    return text.getBytes(UTF_8);
  }

  static List<Seen> ours(ByteBuf batch) {
    List<Seen> all = new ArrayList<>();
    for (var cursor = new RecordCursor(Batch.of(batch)); cursor.next(); ) {
      all.add(seen(cursor.offset(), cursor.message()));
    }
    return all;
  }

  static List<Seen> kafkas(ByteBuf bytes) {
    return Batches.read(Batches.wrap(ByteBufUtil.getBytes(bytes))).stream()
        .map(record -> seen(record.offset(), message(record)))
        .toList();
  }

  static Seen seen(long offset, RecordContents message) {
    List<?> headers =
        message.headers().stream().map(h -> Arrays.asList(h.name(), wrap(h.value()))).toList();
    return new Seen(
        offset, message.timestamp(), wrap(message.key()), wrap(message.value()), headers);
  }

  static byte[] compressed(byte[] plain, CompressionCodec codec, int magic) throws IOException {
    var packed = new ByteBufferOutputStream(plain.length + 64);
    Compression compression = Compression.of(codec.name().toLowerCase(Locale.ROOT)).build();
    try (OutputStream out = compression.wrapForOutput(packed, (byte) magic)) {
      out.write(plain);
    }
    return Utils.toArray(packed.buffer().flip());
  }

  /** What decompressing may take: buffers that double up to the cap, and a copy in a new codec. */
  static long decompressionBudget() {
    return 6
        * Math.min(CompressionCodec.MAX_DECOMPRESSED_BYTES, Runtime.getRuntime().maxMemory() / 16);
  }

  private static RecordContents message(Record record) {
    return new RecordContents(
        record.timestamp(),
        Utils.toNullableArray(record.key()),
        Utils.toNullableArray(record.value()),
        Arrays.stream(record.headers()).map(h -> new Header(h.key(), h.value())).toList());
  }

  private static ByteBuffer wrap(byte[] bytes) {
    return bytes == null ? null : ByteBuffer.wrap(bytes);
  }
}
