package dev.millrace.kafka.protocol;

import dev.millrace.model.Payload;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.nio.ByteBuffer;
import org.apache.kafka.common.protocol.Writable;
import org.apache.kafka.common.record.internal.BaseRecords;
import org.jspecify.annotations.Nullable;

/** Writes a response's fields, for Kafka's generated writers and for ours. */
public abstract class ResponseWriter implements Writable {
  private boolean flexible;

  /** The buffer that the next bytes go into. */
  protected abstract ByteBuf buffer();

  /** Takes ownership of a partition's records, which need not be copied into the buffer. */
  protected abstract void writePayload(Payload payload);

  /** Flexible versions have varint lengths and tagged fields. */
  protected final void setFlexible(boolean flexible) {
    this.flexible = flexible;
  }

  public void writeString(@Nullable String text) {
    int length = text == null ? -1 : ByteBufUtil.utf8Bytes(text);
    if (flexible) {
      writeUnsignedVarint(length + 1);
    } else {
      buffer().writeShort(length);
    }
    if (text != null) {
      ByteBufUtil.reserveAndWriteUtf8(buffer(), text, length);
    }
  }

  public void writeArrayLength(int length) {
    if (flexible) {
      writeUnsignedVarint(length + 1);
    } else {
      writeInt(length);
    }
  }

  public void writeEmptyTags() {
    if (flexible) {
      buffer().writeByte(0);
    }
  }

  @Override
  public void writeRecords(BaseRecords records) {
    writePayload(((PayloadRecords) records).take());
  }

  @Override
  public void writeByte(byte value) {
    buffer().writeByte(value);
  }

  @Override
  public void writeShort(short value) {
    buffer().writeShort(value);
  }

  @Override
  public void writeInt(int value) {
    buffer().writeInt(value);
  }

  @Override
  public void writeLong(long value) {
    buffer().writeLong(value);
  }

  @Override
  public void writeDouble(double value) {
    buffer().writeDouble(value);
  }

  @Override
  public void writeByteArray(byte[] bytes) {
    buffer().writeBytes(bytes);
  }

  @Override
  public void writeByteBuffer(ByteBuffer bytes) {
    buffer().writeBytes(bytes.duplicate());
  }

  @Override
  public void writeUnsignedVarint(int value) {
    writeUnsigned(Integer.toUnsignedLong(value));
  }

  @Override
  public void writeVarint(int value) {
    writeVarlong(value);
  }

  @Override
  public void writeVarlong(long value) {
    writeUnsigned((value << 1) ^ (value >> 63));
  }

  private void writeUnsigned(long value) {
    long rest = value;
    for (; rest >>> 7 != 0; rest >>>= 7) {
      buffer().writeByte((int) (rest | 0x80));
    }
    buffer().writeByte((int) rest);
  }
}
