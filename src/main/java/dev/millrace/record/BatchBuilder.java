package dev.millrace.record;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.io.ByteArrayOutputStream;
import org.jspecify.annotations.Nullable;

/** Builds one batch, at offset 0. */
public final class BatchBuilder {
  private final ByteArrayOutputStream records = new ByteArrayOutputStream();
  private final ByteArrayOutputStream record = new ByteArrayOutputStream();
  private int count;
  private long baseTimestamp;
  private long maxTimestamp = Batch.NO_TIMESTAMP;
  private long producerId = Batch.NO_PRODUCER;
  private short producerEpoch = -1;
  private int baseSequence = -1;
  private int attributes;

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
    record.reset();
    record.write(0);
    writeVarint(record, message.timestamp() - baseTimestamp);
    writeVarint(record, count++);
    writeField(message.key());
    writeField(message.value());
    writeVarint(record, message.headers().size());
    for (Header header : message.headers()) {
      writeField(header.name().getBytes(UTF_8));
      writeField(header.value());
    }
    writeVarint(records, record.size());
    records.writeBytes(record.toByteArray());
    return this;
  }

  public int count() {
    return count;
  }

  /** The size that the batch would have now, uncompressed. */
  public int size() {
    return Batch.HEADER_BYTES + records.size();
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
    return assemble(Batch.of(header), Unpooled.wrappedBuffer(records.toByteArray()), codec);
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
    writeVarint(record, field == null ? -1 : field.length);
    if (field != null) {
      record.writeBytes(field);
    }
  }

  private static void writeVarint(ByteArrayOutputStream out, long value) {
    long rest = (value << 1) ^ (value >> 63);
    for (; rest >>> 7 != 0; rest >>>= 7) {
      out.write((int) (rest | 0x80));
    }
    out.write((int) rest);
  }
}
