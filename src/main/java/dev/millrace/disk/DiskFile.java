package dev.millrace.disk;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import org.jspecify.annotations.Nullable;

/** An open file, which several threads may use at once. */
public interface DiskFile extends Closeable {
  int BLOCK_BYTES = 4096;

  long size() throws IOException;

  /** Writes all of the buffers, one after another. After a failure, any part may be there. */
  void write(long position, ByteBuffer... buffers) throws IOException;

  /** Fills {@code target}, or throws {@link java.io.EOFException}. */
  void read(long position, ByteBuffer target) throws IOException;

  /** Like {@link #read}, but each block that the disk cannot read comes as bytes of 0xff. */
  default void readAroundBadBlocks(long position, ByteBuffer target) {
    for (long at = position; target.hasRemaining(); ) {
      int count = (int) Math.min(target.remaining(), BLOCK_BYTES - at % BLOCK_BYTES);
      ByteBuffer block = target.slice(target.position(), count);
      try {
        read(at, block);
      } catch (IOException unreadable) {
        for (block.clear(); block.hasRemaining(); ) {
          block.put((byte) 0xff);
        }
      }
      target.position(target.position() + count);
      at += count;
    }
  }

  /** Shortens the file, if it is longer. */
  void truncate(long size) throws IOException;

  /** Makes the bytes and the size durable. */
  void sync() throws IOException;

  /**
   * Writes these bytes back as they are, so that the next {@link #sync} stores them or fails. Linux
   * marks pages clean when it fails to write them, and may tell only the handles that were open.
   */
  default void writeAgain(long from, long to) throws IOException {
    ByteBuffer chunk = ByteBuffer.allocate((int) Math.min(to - from, 256 << 10));
    for (long at = from; at < to; at += chunk.limit()) {
      read(at, chunk.clear().limit((int) Math.min(chunk.capacity(), to - at)));
      write(at, chunk.flip());
    }
  }

  /** For sending regions to a socket. It must not be closed, and a fake file has none. */
  @Nullable FileChannel channel();
}
