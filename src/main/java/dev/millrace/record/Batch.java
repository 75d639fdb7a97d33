package dev.millrace.record;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.util.zip.CRC32C;

/**
 * A view of the record batch that starts at index {@code at} of {@code buffer}. The view does not
 * own the buffer. Except to compute the checksum or read records, only the header has to be
 * present.
 *
 * <pre>
 *  0 base offset   8 length   12 leader epoch   16 magic (2)   17 CRC-32C of all that follows
 * 21 attributes   23 last offset delta   27 base timestamp   35 max timestamp
 * 43 producer id  51 producer epoch      53 base sequence    57 record count   61 records
 * </pre>
 */
public record Batch(ByteBuf buffer, int at) {
  public static final int HEADER_BYTES = 61;

  /** The offset and length fields, which the length does not count. */
  public static final int PREFIX_BYTES = 12;

  /** Where the checksummed bytes begin. */
  public static final int CHECKED_FROM = 21;

  public static final byte MAGIC = 2;
  public static final long NO_PRODUCER = -1;
  public static final long NO_TIMESTAMP = -1;

  static final int LENGTH_AT = 8;
  static final int LEADER_EPOCH_AT = 12;
  static final int MAGIC_AT = 16;
  static final int CHECKSUM_AT = 17;
  static final int ATTRIBUTES_AT = 21;
  static final int LAST_OFFSET_DELTA_AT = 23;
  static final int BASE_TIMESTAMP_AT = 27;
  static final int MAX_TIMESTAMP_AT = 35;
  static final int PRODUCER_ID_AT = 43;
  static final int PRODUCER_EPOCH_AT = 51;
  static final int BASE_SEQUENCE_AT = 53;
  static final int COUNT_AT = 57;

  static final int CODEC_MASK = 0x07;
  static final int LOG_APPEND_TIME_FLAG = 0x08;
  static final int TRANSACTIONAL_FLAG = 0x10;
  static final int CONTROL_FLAG = 0x20;

  /** The attributes that a producer may set. */
  static final int PRODUCERS_FLAGS = CODEC_MASK | TRANSACTIONAL_FLAG;

  /** The batch at the buffer's reader index. */
  public static Batch of(ByteBuf buffer) {
    return new Batch(buffer, buffer.readerIndex());
  }

  /** Whether these unchecked bytes start with a batch header that names zstd. */
  public static boolean looksZstd(ByteBuf bytes) {
    return bytes.isReadable(HEADER_BYTES)
        && of(bytes).magic() == MAGIC
        && (of(bytes).attributes() & CODEC_MASK) == CompressionCodec.ZSTD.id();
  }

  public long baseOffset() {
    return buffer.getLong(at);
  }

  /** The offset that follows this batch's last. */
  public long nextOffset() {
    return baseOffset() + lastOffsetDelta() + 1;
  }

  public int lastOffsetDelta() {
    return buffer.getInt(at + LAST_OFFSET_DELTA_AT);
  }

  /**
   * The total size that the header claims. Below {@link #HEADER_BYTES} if the length field is
   * corrupt.
   */
  public int size() {
    return PREFIX_BYTES + buffer.getInt(at + LENGTH_AT);
  }

  public int leaderEpoch() {
    return buffer.getInt(at + LEADER_EPOCH_AT);
  }

  public byte magic() {
    return buffer.getByte(at + MAGIC_AT);
  }

  public int storedChecksum() {
    return buffer.getInt(at + CHECKSUM_AT);
  }

  public long baseTimestamp() {
    return buffer.getLong(at + BASE_TIMESTAMP_AT);
  }

  public long maxTimestamp() {
    return buffer.getLong(at + MAX_TIMESTAMP_AT);
  }

  /** Like {@link #maxTimestamp}, but none for a batch that compaction has emptied. */
  public long maxRecordTimestamp() {
    return recordCount() == 0 ? NO_TIMESTAMP : maxTimestamp();
  }

  public long producerId() {
    return buffer.getLong(at + PRODUCER_ID_AT);
  }

  public boolean hasProducer() {
    return producerId() >= 0;
  }

  public short producerEpoch() {
    return buffer.getShort(at + PRODUCER_EPOCH_AT);
  }

  public int baseSequence() {
    return buffer.getInt(at + BASE_SEQUENCE_AT);
  }

  /** The base sequence of the producer's next batch. It wraps to 0 after the largest int. */
  public int nextSequence() {
    return (baseSequence() + lastOffsetDelta() + 1) & Integer.MAX_VALUE;
  }

  public int recordCount() {
    return buffer.getInt(at + COUNT_AT);
  }

  public CompressionCodec codec() {
    return CompressionCodec.withId(attributes() & CODEC_MASK);
  }

  public boolean isCompressed() {
    return (attributes() & CODEC_MASK) != 0;
  }

  /** Whether the max timestamp is the broker's, and stands for every record's. */
  public boolean hasLogAppendTime() {
    return (attributes() & LOG_APPEND_TIME_FLAG) != 0;
  }

  public boolean isTransactional() {
    return (attributes() & TRANSACTIONAL_FLAG) != 0;
  }

  public boolean isControl() {
    return (attributes() & CONTROL_FLAG) != 0;
  }

  public boolean checksumMatches() {
    return computeChecksum() == storedChecksum();
  }

  /** A copy of the header, in heap bytes that need no release. */
  public Batch copyOfHeader() {
    return of(Unpooled.wrappedBuffer(ByteBufUtil.getBytes(buffer, at, HEADER_BYTES)));
  }

  /** The batch's bytes, as a view of the buffer. */
  public ByteBuf slice() {
    return buffer.slice(at, size());
  }

  /** Sets the base offset and the leader epoch. The checksum covers neither. */
  public void assignOffset(long baseOffset, int leaderEpoch) {
    buffer.setLong(at, baseOffset).setInt(at + LEADER_EPOCH_AT, leaderEpoch);
  }

  /** Applies {@code LogAppendTime}: the broker's clock becomes the timestamp of every record. */
  public void stampLogAppendTime(long nowMs) {
    rewriteTimestamp(attributes() | LOG_APPEND_TIME_FLAG, nowMs);
  }

  void rewriteTimestamp(int attributes, long maxTimestamp) {
    buffer.setShort(at + ATTRIBUTES_AT, attributes).setLong(at + MAX_TIMESTAMP_AT, maxTimestamp);
    updateChecksum();
  }

  void updateChecksum() {
    buffer.setInt(at + CHECKSUM_AT, computeChecksum());
  }

  public int attributes() {
    return buffer.getShort(at + ATTRIBUTES_AT);
  }

  /** The records, still compressed if they are. */
  ByteBuf body() {
    return buffer.slice(at + HEADER_BYTES, size() - HEADER_BYTES);
  }

  private int computeChecksum() {
    CRC32C checksum = new CRC32C();
    checksum.update(buffer.nioBuffer(at + CHECKED_FROM, size() - CHECKED_FROM));
    return (int) checksum.getValue();
  }
}
