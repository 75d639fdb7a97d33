package dev.millrace.kafka.protocol;

import dev.millrace.kafka.net.ChunkedSliceInput;
import dev.millrace.kafka.net.RawSocket;
import dev.millrace.kafka.net.RequestMemory;
import dev.millrace.kafka.net.SliceFileRegion;
import dev.millrace.log.read.Slice;
import dev.millrace.model.MemoryPayload;
import dev.millrace.model.Payload;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.util.ReferenceCountUtil;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.protocol.Writable;
import org.apache.kafka.common.record.internal.BaseRecords;
import org.jspecify.annotations.Nullable;

/** Gathers one connection's answers in a loop turn, as few buffers with file regions between. */
public final class ResponseWriter implements Writable {
  private static final int FIRST_BUFFER_BYTES = 512;
  private static final int LATER_BUFFER_BYTES = 64;

  /** Below this, a copy costs less than the two more system calls of a file region. */
  private static final int MAX_COPIED_PAYLOAD_BYTES = 16 << 10;

  private static final int MAX_COPIED_BYTES = 256 << 10;

  private final RawSocket socket;
  private final RequestMemory memory;
  private final List<Object> parts = new ArrayList<>(1);
  private @Nullable ByteBuf open;
  private long closedBytes;
  private long memoryBytes;
  private boolean flexible;

  public ResponseWriter(RawSocket socket, RequestMemory memory) {
    this.memory = memory;
    this.socket = socket;
  }

  public void frame(
      int correlationId, boolean flexibleHeader, boolean flexibleBody, ResponseBody body) {
    ByteBuf first = buffer();
    int sizeAt = first.writerIndex();
    first.writeInt(0);
    long start = position();
    if (!(body instanceof ResponseBody.Headerless)) {
      first.writeInt(correlationId);
    }
    if (flexibleHeader) {
      first.writeByte(0);
    }
    flexible = flexibleBody;
    body.writeTo(this);
    first.setInt(sizeAt, (int) (position() - start));
  }

  public boolean isEmpty() {
    return open == null && parts.isEmpty();
  }

  /** What the gathered answers hold in memory, as opposed to in files. */
  public long memoryBytes() {
    return memoryBytes + (open == null ? 0 : open.capacity());
  }

  /** Hands everything to the socket. {@code then} runs once the operating system has it all. */
  public void send(@Nullable Runnable then) {
    seal();
    for (int i = 0; i < parts.size(); i++) {
      if (then != null && i == parts.size() - 1) {
        socket.write(parts.get(i), then);
      } else {
        socket.write(parts.get(i));
      }
    }
    parts.clear();
    memoryBytes = 0;
    socket.flush();
  }

  public void discard() {
    seal();
    for (Object part : parts) {
      if (part instanceof ChunkedSliceInput chunks) {
        chunks.close();
      } else {
        ReferenceCountUtil.release(part);
      }
    }
    parts.clear();
    memoryBytes = 0;
  }

  public void string(@Nullable String text) {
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

  public void arrayLength(int length) {
    if (flexible) {
      writeUnsignedVarint(length + 1);
    } else {
      writeInt(length);
    }
  }

  public void noTags() {
    if (flexible) {
      buffer().writeByte(0);
    }
  }

  @Override
  public void writeRecords(BaseRecords records) {
    Payload payload = ((PayloadRecords) records).take();
    int roomBytes = memory.isShort() ? RequestMemory.ALLOWANCE_BYTES : MAX_COPIED_BYTES;
    boolean worthCopying =
        payload.size() == 0
            || (payload.size() <= MAX_COPIED_PAYLOAD_BYTES
                && memoryBytes() + payload.size() <= roomBytes);
    FileChannel file = payload instanceof Slice slice ? slice.channel() : null;
    if (!worthCopying && file != null && payload instanceof Slice slice) {
      slice.onTruncated(socket::close);
      addPart(
          socket.isEncrypted()
              ? new ChunkedSliceInput(slice, socket::close)
              : new SliceFileRegion(file, slice),
          slice.size());
    } else if (!worthCopying && payload instanceof MemoryPayload inMemory) {
      memoryBytes += inMemory.size();
      addPart(inMemory.bytes(), inMemory.size());
    } else {
      copy(payload);
    }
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

  private void copy(Payload payload) {
    try {
      payload.copyTo(buffer());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      payload.release();
    }
  }

  private void addPart(Object part, int size) {
    seal();
    parts.add(part);
    closedBytes += size;
  }

  private void seal() {
    if (open != null) {
      parts.add(open);
      closedBytes += open.readableBytes();
      memoryBytes += open.capacity();
      open = null;
    }
  }

  private long position() {
    return closedBytes + (open == null ? 0 : open.readableBytes());
  }

  private ByteBuf buffer() {
    if (open == null) {
      open =
          socket
              .allocator()
              .directBuffer(parts.isEmpty() ? FIRST_BUFFER_BYTES : LATER_BUFFER_BYTES);
    }
    return open;
  }
}
