package dev.millrace.model;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;

/** Record batches in a buffer. */
public record MemoryPayload(ByteBuf bytes) implements Payload {
  public static final Payload EMPTY = new MemoryPayload(Unpooled.EMPTY_BUFFER);

  /** The payload in memory: itself, or a copy on the heap. Takes it over, even if this fails. */
  public static MemoryPayload load(Payload payload) throws IOException {
    if (payload instanceof MemoryPayload loaded) {
      return loaded;
    }
    try {
      ByteBuf bytes = Unpooled.wrappedBuffer(new byte[payload.size()]).clear();
      payload.copyTo(bytes);
      return new MemoryPayload(bytes);
    } finally {
      payload.release();
    }
  }

  @Override
  public int size() {
    return bytes.readableBytes();
  }

  @Override
  public void copyTo(ByteBuf target) {
    target.writeBytes(bytes, bytes.readerIndex(), size());
  }

  @Override
  public void release() {
    bytes.release();
  }
}
