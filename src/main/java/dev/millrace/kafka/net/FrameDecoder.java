package dev.millrace.kafka.net;

import dev.millrace.kafka.protocol.FatalRequestException;
import dev.millrace.tls.ChannelEncryption;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Splits a connection's bytes into frames: a 4-byte size, then the request. A frame that came in
 * one read is not copied. The buffer for any other grows with the bytes received, never with the
 * size claimed.
 */
final class FrameDecoder {
  /** API key, version, correlation id, and the length of the client id. */
  private static final int MIN_FRAME_BYTES = 10;

  private static final int MAX_ANONYMOUS_FRAME_BYTES = 64 << 10;
  private static final int GROWTH = 4;

  /** What a waiting frame takes on the heap. */
  private static final int OVERHEAD_BYTES = 96;

  private final ByteBufAllocator allocator;
  private final int maxFrameBytes;
  private final BooleanSupplier isAuthenticated;
  private final Queue<ByteBuf> complete = new ArrayDeque<>(2);
  private long completeBytes;
  private int lastReadCapacity;
  private @Nullable ByteBuf partial;
  private int size;
  private int sizeBytesRead;

  FrameDecoder(ByteBufAllocator allocator, int maxFrameBytes, BooleanSupplier isAuthenticated) {
    this.isAuthenticated = isAuthenticated;
    this.allocator = allocator;
    this.maxFrameBytes = maxFrameBytes;
  }

  /**
   * Releases the bytes. After a {@link FatalRequestException}, the frames before it can still be
   * taken.
   */
  void add(ByteBuf bytes) {
    lastReadCapacity = bytes.capacity();
    try {
      while (bytes.isReadable()) {
        if (sizeBytesRead < Integer.BYTES) {
          readSize(bytes);
        } else {
          readBody(bytes);
        }
      }
    } finally {
      bytes.release();
    }
  }

  @Nullable ByteBuf peek() {
    return complete.peek();
  }

  /** The caller releases the frame. */
  ByteBuf take() {
    ByteBuf frame = complete.remove();
    completeBytes -= frame.readableBytes();
    return frame;
  }

  long waitingBytes() {
    return completeBytes;
  }

  long heldBytes() {
    // A frame that was not copied keeps all of the buffer that it was read into.
    long waiting = complete.isEmpty() ? 0 : Math.max(completeBytes, lastReadCapacity);
    return waiting
        + (long) OVERHEAD_BYTES * complete.size()
        + (partial == null ? 0 : partial.capacity());
  }

  /** The size of the frame that is partly received, or 0. */
  int partialFrameBytes() {
    return partial == null ? 0 : size;
  }

  int missingBytes() {
    return partial == null ? 0 : size - partial.readableBytes();
  }

  boolean isMidFrame() {
    return sizeBytesRead > 0;
  }

  void dropPartial() {
    if (partial != null) {
      partial.release();
      partial = null;
    }
    size = 0;
    sizeBytesRead = 0;
  }

  void dropAll() {
    dropPartial();
    while (!complete.isEmpty()) {
      take().release();
    }
  }

  private void readSize(ByteBuf bytes) {
    size = (size << Byte.SIZE) | bytes.readUnsignedByte();
    if (++sizeBytesRead == Integer.BYTES && (size < MIN_FRAME_BYTES || size > maxFrameBytes)) {
      if (ChannelEncryption.isHandshake(size)) {
        throw new FatalRequestException(
            "the client speaks TLS, and this listener does not; see tls.cert");
      }
      throw new FatalRequestException(
          "a request claims %d bytes; it needs %d, and tcp.max-request-bytes and the heap allow %d"
              .formatted(size, MIN_FRAME_BYTES, maxFrameBytes));
    }
    if (sizeBytesRead == Integer.BYTES
        && size > MAX_ANONYMOUS_FRAME_BYTES
        && !isAuthenticated.getAsBoolean()) {
      throw new FatalRequestException("a request claims " + size + " bytes before authentication");
    }
  }

  private void readBody(ByteBuf bytes) {
    if (partial == null && bytes.isReadable(size)) {
      finish(bytes.readRetainedSlice(size));
      return;
    }
    int had = partial == null ? 0 : partial.readableBytes();
    int count = Math.min(bytes.readableBytes(), size - had);
    int capacity = (int) Math.min(size, (long) GROWTH * (had + count));
    ByteBuf frame = partial == null ? allocator.directBuffer(capacity, size) : partial;
    partial = frame;
    if (frame.writableBytes() < count) {
      frame.capacity(capacity);
    }
    frame.writeBytes(bytes, count);
    if (frame.readableBytes() == size) {
      partial = null;
      finish(frame);
    }
  }

  private void finish(ByteBuf frame) {
    complete.add(frame);
    completeBytes += size;
    size = 0;
    sizeBytesRead = 0;
  }
}
