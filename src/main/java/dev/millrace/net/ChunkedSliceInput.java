package dev.millrace.net;

import dev.millrace.log.read.Slice;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.stream.ChunkedInput;
import java.io.IOException;

/** A slice of a segment for TLS, which cannot take a file region: read as the socket has room. */
final class ChunkedSliceInput implements ChunkedInput<ByteBuf> {
  private static final int CHUNK_BYTES = 48 << 10;

  private final Slice slice;
  private final Runnable onFailure;
  private int sent;

  /** {@code onFailure} must close the socket, which has been sent only a part of a frame. */
  ChunkedSliceInput(Slice slice, Runnable onFailure) {
    this.slice = slice;
    this.onFailure = onFailure;
  }

  @Override
  public ByteBuf readChunk(ByteBufAllocator allocator) throws IOException {
    int count = Math.min(CHUNK_BYTES, slice.size() - sent);
    ByteBuf chunk = allocator.ioBuffer(count);
    try {
      slice.copyTo(chunk, sent, count);
    } catch (IOException | RuntimeException e) {
      chunk.release();
      onFailure.run();
      throw e;
    }
    sent += count;
    return chunk;
  }

  @Override
  @SuppressWarnings("deprecation") // The interface still demands it.
  public ByteBuf readChunk(ChannelHandlerContext context) throws IOException {
    return readChunk(context.alloc());
  }

  @Override
  public boolean isEndOfInput() {
    return sent == slice.size();
  }

  @Override
  public long length() {
    return slice.size();
  }

  @Override
  public long progress() {
    return sent;
  }

  @Override
  public void close() {
    slice.release();
  }
}
