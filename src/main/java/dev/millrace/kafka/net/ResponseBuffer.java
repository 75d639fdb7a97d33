package dev.millrace.kafka.net;

import dev.millrace.kafka.protocol.ResponseBody;
import dev.millrace.kafka.protocol.ResponseWriter;
import dev.millrace.model.MemoryPayload;
import dev.millrace.model.Payload;
import dev.millrace.net.SliceTransfers;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Collects one connection's responses during a loop turn, as a few buffers with file regions
 * between them, so that one flush sends them all.
 */
final class ResponseBuffer extends ResponseWriter {
  private static final int FIRST_BUFFER_BYTES = 512;
  private static final int LATER_BUFFER_BYTES = 64;

  private static final int MAX_COPIED_BYTES = 256 << 10;

  private final RawSocket socket;
  private final RequestMemory memory;
  private final List<Object> parts = new ArrayList<>(1);
  private @Nullable ByteBuf open;
  private long sealedBytes;
  private long memoryBytes;

  ResponseBuffer(RawSocket socket, RequestMemory memory) {
    this.memory = memory;
    this.socket = socket;
  }

  void writeFrame(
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
    setFlexible(flexibleBody);
    body.writeTo(this);
    first.setInt(sizeAt, (int) (position() - start));
  }

  boolean isEmpty() {
    return open == null && parts.isEmpty();
  }

  /** What the collected responses hold in memory, as opposed to in files. */
  long memoryBytes() {
    return memoryBytes + (open == null ? 0 : open.capacity());
  }

  /** Hands everything to the socket. {@code then} runs once the operating system has it all. */
  void send(@Nullable Runnable then) {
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

  void discard() {
    seal();
    parts.forEach(SliceTransfers::discard);
    parts.clear();
    memoryBytes = 0;
  }

  @Override
  protected void writePayload(Payload payload) {
    int roomBytes = memory.isShort() ? RequestMemory.ALLOWANCE_BYTES : MAX_COPIED_BYTES;
    boolean worthCopying =
        payload.size() == 0
            || (payload.size() <= SliceTransfers.MAX_COPIED_BYTES
                && memoryBytes() + payload.size() <= roomBytes);
    if (!worthCopying && SliceTransfers.isInFile(payload)) {
      addPart(SliceTransfers.of(payload, socket.isEncrypted(), socket::close), payload.size());
    } else if (!worthCopying && payload instanceof MemoryPayload inMemory) {
      memoryBytes += inMemory.size();
      addPart(inMemory.bytes(), inMemory.size());
    } else {
      copy(payload);
    }
  }

  private void copy(Payload payload) {
    try {
      payload.copyUncheckedTo(buffer());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      payload.release();
    }
  }

  private void addPart(Object part, int size) {
    seal();
    parts.add(part);
    sealedBytes += size;
  }

  private void seal() {
    if (open != null) {
      parts.add(open);
      sealedBytes += open.readableBytes();
      memoryBytes += open.capacity();
      open = null;
    }
  }

  private long position() {
    return sealedBytes + (open == null ? 0 : open.readableBytes());
  }

  @Override
  protected ByteBuf buffer() {
    if (open == null) {
      open =
          socket
              .allocator()
              .directBuffer(parts.isEmpty() ? FIRST_BUFFER_BYTES : LATER_BUFFER_BYTES);
    }
    return open;
  }
}
