package dev.millrace.kafka.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import org.apache.kafka.common.protocol.Readable;
import org.jspecify.annotations.Nullable;

/**
 * Reads a request's bytes, for Kafka's generated readers and for ours. What it returns is copied,
 * except by {@link #readRecordBytes}. Reading past the end throws.
 */
public final class RequestReader implements Readable {
  /** A few bytes can stand for an object, so a request's size alone does not bound the heap. */
  private static final int MAX_FIELDS =
      (int) Math.min(1_000_000, Runtime.getRuntime().maxMemory() / 2048);

  private final ByteBuf bytes;
  private boolean flexible;
  private int fieldsLeft = MAX_FIELDS;

  public RequestReader(ByteBuf bytes) {
    this.bytes = bytes;
  }

  /** Flexible versions have varint lengths and tagged fields. */
  public void setFlexible(boolean flexible) {
    this.flexible = flexible;
  }

  public int fieldsRead() {
    return MAX_FIELDS - fieldsLeft;
  }

  public int unreadBytes() {
    return bytes.readableBytes();
  }

  public String readRequiredString() {
    String text = readNullableString();
    if (text == null) {
      throw new FatalRequestException("a string that is required is null");
    }
    return text;
  }

  public @Nullable String readNullableString() {
    int length = flexible ? readUnsignedVarint() - 1 : readShort();
    return length < 0 ? null : readString(length);
  }

  public int readArrayLength() {
    int length = length();
    if (length < 0 || length > remaining()) {
      throw new FatalRequestException("an array claims " + length + " elements");
    }
    return length;
  }

  /** A view of the frame, valid until the handler returns unless retained. Null reads as empty. */
  public ByteBuf readRecordBytes() {
    int length = length();
    return length <= 0 ? Unpooled.EMPTY_BUFFER : bytes.readSlice(length);
  }

  public void skipTags() {
    int count = flexible ? readUnsignedVarint() : 0;
    if (count < 0) {
      throw new FatalRequestException(
          "a request claims " + Integer.toUnsignedString(count) + " tagged fields");
    }
    for (int left = count; left > 0; left--) {
      readUnsignedVarint();
      bytes.skipBytes(readUnsignedVarint());
    }
  }

  @Override
  public byte readByte() {
    return field().readByte();
  }

  @Override
  public short readShort() {
    return field().readShort();
  }

  @Override
  public int readInt() {
    return field().readInt();
  }

  @Override
  public long readLong() {
    return field().readLong();
  }

  @Override
  public double readDouble() {
    return field().readDouble();
  }

  @Override
  public String readString(int length) {
    return bytes.readCharSequence(length, UTF_8).toString();
  }

  @Override
  public byte[] readArray(int length) {
    return ByteBufUtil.getBytes(bytes.readSlice(length));
  }

  @Override
  public ByteBuffer readByteBuffer(int length) {
    return ByteBuffer.wrap(readArray(length));
  }

  @Override
  public int readUnsignedVarint() {
    return (int) readUnsigned(Integer.SIZE);
  }

  @Override
  public int readVarint() {
    return (int) readVarlong();
  }

  @Override
  public long readVarlong() {
    long zigzag = readUnsigned(Long.SIZE);
    return (zigzag >>> 1) ^ -(zigzag & 1);
  }

  /** The generated readers make room for as many elements as this allows. */
  @Override
  public int remaining() {
    return Math.min(bytes.readableBytes(), fieldsLeft);
  }

  @Override
  public Readable slice() {
    return new RequestReader(bytes.slice());
  }

  private int length() {
    return flexible ? readUnsignedVarint() - 1 : readInt();
  }

  private long readUnsigned(int bits) {
    field();
    long value = 0;
    for (int shift = 0; shift < bits; shift += 7) {
      byte next = bytes.readByte();
      value |= (long) (next & 0x7f) << shift;
      if (next >= 0) {
        return value;
      }
    }
    throw new FatalRequestException("a varint is too long");
  }

  private ByteBuf field() {
    if (--fieldsLeft < 0) {
      throw new FatalRequestException("a request has more than " + MAX_FIELDS + " fields");
    }
    return bytes;
  }
}
