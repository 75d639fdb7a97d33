package dev.millrace.kafka.net;

import dev.millrace.tls.Encryption;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Cuts a connection's bytes into frames: a 4-byte size, then the request. A frame that came in one
 * read is not copied. Memory for any other grows with what has come, never with what is claimed.
 */
final class Frames {
  /** Call, version, correlation id, and the length of the client id. */
  private static final int MIN_FRAME_BYTES = 10;

  private static final int MAX_ANONYMOUS_FRAME_BYTES = 64 << 10;
  private static final int GROWTH = 4;

  /** What a waiting frame takes on the heap. */
  private static final int OVERHEAD_BYTES = 96;

  private final ByteBufAllocator allocator;
  private final int maxFrameBytes;
  private final BooleanSupplier isAuthenticated;
  private final Queue<ByteBuf> whole = new ArrayDeque<>(2);
  private long wholeBytes;
  private int lastReadCapacity;
  private @Nullable ByteBuf partial;
  private int size;
  private int sizeBytesRead;

  Frames(ByteBufAllocator allocator, int maxFrameBytes, BooleanSupplier isAuthenticated) {
    this.isAuthenticated = isAuthenticated;
    this.allocator = allocator;
    this.maxFrameBytes = maxFrameBytes;
  }

  /** Releases the bytes. After a {@link BadFrame}, the frames before it can still be taken. */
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
    return whole.peek();
  }

  /** The caller releases it. */
  ByteBuf take() {
    ByteBuf frame = whole.remove();
    wholeBytes -= frame.readableBytes();
    return frame;
  }

  long waitingBytes() {
    return wholeBytes;
  }

  long heldBytes() {
    // A frame that was not copied keeps all of the buffer that it was read into.
    long waiting = whole.isEmpty() ? 0 : Math.max(wholeBytes, lastReadCapacity);
    return waiting
        + (long) OVERHEAD_BYTES * whole.size()
        + (partial == null ? 0 : partial.capacity());
  }

  /** The size of the frame that has partly come, or 0. */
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
    while (!whole.isEmpty()) {
      take().release();
    }
  }

  private void readSize(ByteBuf bytes) {
    size = (size << Byte.SIZE) | bytes.readUnsignedByte();
    if (++sizeBytesRead == Integer.BYTES && (size < MIN_FRAME_BYTES || size > maxFrameBytes)) {
      if (Encryption.isHandshake(size)) {
        throw new BadFrame("the client speaks TLS, and this listener does not; see tls.cert");
      }
      throw new BadFrame(
          "a request claims %d bytes; it needs %d, and tcp.max-request-bytes and the heap allow %d"
              .formatted(size, MIN_FRAME_BYTES, maxFrameBytes));
    }
    if (sizeBytesRead == Integer.BYTES
        && size > MAX_ANONYMOUS_FRAME_BYTES
        && !isAuthenticated.getAsBoolean()) {
      throw new BadFrame("a request claims " + size + " bytes before authentication");
    }
  }

  private void readBody(ByteBuf bytes) {
    if (partial == null && bytes.isReadable(size)) {
      finish(bytes.readRetainedSlice(size));
      return;
    }
    int had = partial == null ? 0 : partial.readableBytes();
    int count = Math.min(bytes.readableBytes(), size - had);
    int roomy = (int) Math.min(size, (long) GROWTH * (had + count));
    ByteBuf frame = partial == null ? allocator.directBuffer(roomy, size) : partial;
    partial = frame;
    if (frame.writableBytes() < count) {
      frame.capacity(roomy);
    }
    frame.writeBytes(bytes, count);
    if (frame.readableBytes() == size) {
      partial = null;
      finish(frame);
    }
  }

  private void finish(ByteBuf frame) {
    whole.add(frame);
    wholeBytes += size;
    size = 0;
    sizeBytesRead = 0;
  }
}
