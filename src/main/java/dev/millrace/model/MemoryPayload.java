package dev.millrace.model;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;

/** Record batches in a buffer. */
public record MemoryPayload(ByteBuf bytes) implements Payload {
  public static final Payload EMPTY = new MemoryPayload(Unpooled.EMPTY_BUFFER);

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
