package dev.millrace.record;

import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.util.List;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/**
 * Converts between batches and the classic message layout (Kafka's legacy message format, magic 0
 * and 1), which old clients use. Both directions may decompress, so they belong on a worker.
 *
 * <pre>
 * offset (8), length (4), CRC-32 of the rest (4), magic (1), attributes (1), timestamp (8),
 * key length (4), key, value length (4), value
 * </pre>
 *
 * Magic 0 has no timestamp. A compressed message's value is a sequence of plain messages.
 */
public final class LegacyRecords {
  private static final int SMALLEST_BODY_BYTES = 14;
  private static final int OVERHEAD_BYTES = 34;

  private final BatchBuilder builder = new BatchBuilder();
  private CompressionCodec codec = CompressionCodec.NONE;
  private int bytesLeft = CompressionCodec.MAX_PRODUCED_BYTES;

  private LegacyRecords() {}

  /** One batch of all the messages, compressed as they were, in bytes that need no release. */
  public static ByteBuf toBatch(ByteBuf messages) {
    var conversion = new LegacyRecords();
    conversion.readAll(messages.duplicate(), false);
    if (conversion.builder.count() == 0) {
      throw new BrokerException(ErrorCode.INVALID_RECORD, "The records field holds no message");
    }
    return conversion.builder.build(conversion.codec);
  }

  /**
   * The records at or past {@code fromOffset} as plain magic-1 messages, without their headers,
   * which the layout cannot hold. As many as fit, or one if {@code atLeastOne}.
   */
  public static ByteBuf fromBatches(
      ByteBuf batches, long fromOffset, int maxBytes, boolean atLeastOne) {
    ByteBuf out = Unpooled.buffer();
    for (int at = batches.readerIndex(); at < batches.writerIndex(); ) {
      var batch = new Batch(batches, at);
      at += batch.size();
      for (var records = new RecordCursor(batch); records.next() && !batch.isControl(); ) {
        if (records.offset() < fromOffset) {
          continue;
        }
        RecordContents message = records.message();
        long size = (long) OVERHEAD_BYTES + length(message.key()) + length(message.value());
        if (out.readableBytes() + size > maxBytes && (out.isReadable() || !atLeastOne)) {
          return out;
        }
        write(records.offset(), batch.hasLogAppendTime(), message, out);
      }
    }
    return out;
  }

  /** Whether {@link #fromBatches} would return any message, given enough bytes. */
  public static boolean hasAny(ByteBuf batches, long fromOffset) {
    ByteBuf first = fromBatches(batches, fromOffset, 0, true);
    boolean any = first.isReadable();
    first.release();
    return any;
  }

  private void readAll(ByteBuf in, boolean nested) {
    while (in.isReadable()) {
      if (!in.isReadable(Batch.PREFIX_BYTES)) {
        throw corrupt("A message is cut short");
      }
      int length = in.skipBytes(Long.BYTES).readInt();
      if (length < SMALLEST_BODY_BYTES || length > in.readableBytes()) {
        throw corrupt("A message claims " + length + " bytes, and " + in.readableBytes() + " came");
      }
      try {
        readOne(in.readSlice(length), nested);
      } catch (IndexOutOfBoundsException e) {
        throw corrupt("A message's fields do not add up to its length");
      }
    }
  }

  private void readOne(ByteBuf body, boolean nested) {
    int checksum = body.readInt();
    byte magic = body.getByte(body.readerIndex());
    if (magic != 0 && magic != 1) {
      throw corrupt("A message must have magic 0 or 1 in Produce v0 to v2, not " + magic);
    }
    if (checksum != checksum(body)) {
      throw corrupt("A message does not match its checksum");
    }
    CompressionCodec wrapperCodec =
        CompressionCodec.withId(body.skipBytes(1).readByte() & Batch.CODEC_MASK);
    long timestamp = magic == 0 ? Batch.NO_TIMESTAMP : body.readLong();
    byte[] key = readField(body);
    byte[] value = readField(body);
    if (body.isReadable()) {
      throw corrupt("A message's fields do not add up to its length");
    }
    if (wrapperCodec == CompressionCodec.NONE) {
      builder.add(new RecordContents(timestamp, key, value, List.of()));
    } else {
      readWrapped(wrapperCodec, magic, nested ? null : value);
    }
  }

  private void readWrapped(
      CompressionCodec wrapperCodec, byte magic, byte @Nullable [] compressed) {
    if (compressed == null) {
      throw corrupt("A compressed message must hold plain messages");
    }
    if (wrapperCodec == CompressionCodec.ZSTD) {
      throw new BrokerException(
          ErrorCode.UNSUPPORTED_COMPRESSION_TYPE, "zstd needs Produce v7 or later");
    }
    codec = wrapperCodec;
    ByteBuf plain = wrapperCodec.decompress(Unpooled.wrappedBuffer(compressed), magic, bytesLeft);
    bytesLeft -= plain.readableBytes();
    readAll(plain, true);
  }

  private static byte @Nullable [] readField(ByteBuf body) {
    int length = body.readInt();
    return length < 0 ? null : ByteBufUtil.getBytes(body.readSlice(length));
  }

  private static void write(
      long offset, boolean logAppendTime, RecordContents message, ByteBuf out) {
    int start = out.writerIndex();
    out.writeLong(offset).writeLong(0).writeByte(1);
    out.writeByte(logAppendTime ? Batch.LOG_APPEND_TIME_FLAG : 0).writeLong(message.timestamp());
    writeField(message.key(), out);
    writeField(message.value(), out);
    int checked = start + Batch.MAGIC_AT;
    out.setInt(start + Batch.LENGTH_AT, out.writerIndex() - start - Batch.PREFIX_BYTES);
    out.setInt(
        start + Batch.PREFIX_BYTES, checksum(out.slice(checked, out.writerIndex() - checked)));
  }

  private static void writeField(byte @Nullable [] field, ByteBuf out) {
    if (field == null) {
      out.writeInt(-1);
    } else {
      out.writeInt(field.length).writeBytes(field);
    }
  }

  private static int length(byte @Nullable [] field) {
    return field == null ? 0 : field.length;
  }

  private static int checksum(ByteBuf bytes) {
    var checksum = new CRC32();
    checksum.update(bytes.nioBuffer());
    return (int) checksum.getValue();
  }

  private static BrokerException corrupt(String message) {
    return new BrokerException(ErrorCode.CORRUPT_MESSAGE, message);
  }
}
