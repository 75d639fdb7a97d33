package dev.millrace.record;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Builds one batch, at offset 0. */
public final class BatchBuilder {
  private byte[] records;
  private int length;
  private int count;
  private long baseTimestamp;
  private long maxTimestamp = Batch.NO_TIMESTAMP;
  private long producerId = Batch.NO_PRODUCER;
  private short producerEpoch = -1;
  private int baseSequence = -1;
  private int attributes;

  public BatchBuilder() {
    this(0);
  }

  public BatchBuilder(int expectedBytes) {
    records = new byte[expectedBytes];
  }

  /** A header without records, which takes one offset, as compaction leaves at the end of a gap. */
  public static Batch empty(long offset, int leaderEpoch) {
    Batch batch = Batch.of(new BatchBuilder().build());
    batch.buffer().setInt(Batch.LAST_OFFSET_DELTA_AT, 0);
    batch.updateChecksum();
    batch.assignOffset(offset, leaderEpoch);
    return batch;
  }

  public BatchBuilder producer(long id, short epoch, int sequence) {
    producerId = id;
    producerEpoch = epoch;
    baseSequence = sequence;
    return this;
  }

  public BatchBuilder transactional() {
    attributes |= Batch.TRANSACTIONAL_FLAG;
    return this;
  }

  BatchBuilder control() {
    attributes |= Batch.CONTROL_FLAG;
    return transactional();
  }

  public BatchBuilder add(RecordContents message) {
    if (count == 0) {
      baseTimestamp = message.timestamp();
    }
    maxTimestamp = Math.max(maxTimestamp, message.timestamp());
    long timestampDelta = message.timestamp() - baseTimestamp;
    List<Header> headers = message.headers();
    int size = 1 + varintSize(timestampDelta) + varintSize(count) + varintSize(headers.size());
    size += fieldSize(message.key()) + fieldSize(message.value());
    for (Header header : headers) {
      size += fieldSize(header.name().getBytes(UTF_8)) + fieldSize(header.value());
    }
    int needed = length + varintSize(size) + size;
    if (needed > records.length) {
      records = Arrays.copyOf(records, Math.max(needed, 2 * records.length));
    }
    writeVarint(size);
    records[length++] = 0;
    writeVarint(timestampDelta);
    writeVarint(count++);
    writeField(message.key());
    writeField(message.value());
    writeVarint(headers.size());
    for (Header header : headers) {
      writeField(header.name().getBytes(UTF_8));
      writeField(header.value());
    }
    return this;
  }

  public int count() {
    return count;
  }

  /** The size that the batch would have now, uncompressed. */
  public int size() {
    return Batch.HEADER_BYTES + length;
  }

  /** The batch, uncompressed, in heap bytes that need no release. */
  public ByteBuf build() {
    return build(CompressionCodec.NONE);
  }

  public ByteBuf build(CompressionCodec codec) {
    ByteBuf header = Unpooled.wrappedBuffer(new byte[Batch.HEADER_BYTES]);
    header
        .setInt(Batch.LEADER_EPOCH_AT, -1)
        .setByte(Batch.MAGIC_AT, Batch.MAGIC)
        .setShort(Batch.ATTRIBUTES_AT, attributes)
        .setInt(Batch.LAST_OFFSET_DELTA_AT, count - 1)
        .setLong(Batch.BASE_TIMESTAMP_AT, baseTimestamp)
        .setLong(Batch.MAX_TIMESTAMP_AT, maxTimestamp)
        .setLong(Batch.PRODUCER_ID_AT, producerId)
        .setShort(Batch.PRODUCER_EPOCH_AT, producerEpoch)
        .setInt(Batch.BASE_SEQUENCE_AT, baseSequence)
        .setInt(Batch.COUNT_AT, count);
    return assemble(Batch.of(header), Unpooled.wrappedBuffer(records, 0, length), codec);
  }

  /** A batch that takes this many offsets and has no records, as compaction can leave one. */
  public static ByteBuf empty(int offsets) {
    ByteBuf batch = new BatchBuilder().build().setInt(Batch.LAST_OFFSET_DELTA_AT, offsets - 1);
    Batch.of(batch).updateChecksum();
    return batch;
  }

  /** A new batch with the header of {@code template} and these records, compressed by the codec. */
  static ByteBuf assemble(Batch template, ByteBuf plainRecords, CompressionCodec codec) {
    ByteBuf body = codec.compress(plainRecords, Batch.MAGIC);
    ByteBuf batch = Unpooled.wrappedBuffer(new byte[Batch.HEADER_BYTES + body.readableBytes()]);
    batch
        .setBytes(0, ByteBufUtil.getBytes(template.buffer(), template.at(), Batch.HEADER_BYTES))
        .setBytes(Batch.HEADER_BYTES, body, body.readerIndex(), body.readableBytes())
        .setInt(Batch.LENGTH_AT, batch.readableBytes() - Batch.PREFIX_BYTES)
        .setShort(Batch.ATTRIBUTES_AT, (template.attributes() & ~Batch.CODEC_MASK) | codec.id());
    Batch.of(batch).updateChecksum();
    return batch;
  }

  private void writeField(byte @Nullable [] field) {
    writeVarint(field == null ? -1 : field.length);
    if (field != null) {
      System.arraycopy(field, 0, records, length, field.length);
      length += field.length;
    }
  }

  private void writeVarint(long value) {
    long rest = zigzag(value);
    for (; rest >>> 7 != 0; rest >>>= 7) {
      records[length++] = (byte) (rest | 0x80);
    }
    records[length++] = (byte) rest;
  }

  private static int fieldSize(byte @Nullable [] field) {
    return field == null ? varintSize(-1) : varintSize(field.length) + field.length;
  }

  private static int varintSize(long value) {
    int size = 1;
    for (long rest = zigzag(value) >>> 7; rest != 0; rest >>>= 7) {
      size++;
    }
    return size;
  }

  private static long zigzag(long value) {
    return (value << 1) ^ (value >> 63);
  }
}
