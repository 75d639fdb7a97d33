package dev.millrace.disk;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;

/**
 * A file channel closes for everyone when an interrupted thread touches it, so each call sets a
 * pending interrupt aside. One that arrives in the middle of a call still closes the channel; only
 * a pool that is shutting down sends those.
 */
final class RealFile implements DiskFile {
  /** The JDK copies heap bytes through a native buffer of the same size, which the thread keeps. */
  private static final int HEAP_CHUNK_BYTES = 1 << 20;

  private final Path path;
  private final FileChannel channel;

  /** The channel's position, tracked so that consecutive gathering writes need no seek. */
  private long cursor;

  private boolean cursorKnown = true;

  RealFile(Path path, FileChannel channel) {
    this.path = path;
    this.channel = channel;
  }

  @Override
  public long size() throws IOException {
    boolean interrupted = Thread.interrupted();
    try {
      return channel.size();
    } finally {
      restore(interrupted);
    }
  }

  @Override
  public void write(long position, ByteBuffer... buffers) throws IOException {
    boolean interrupted = Thread.interrupted();
    try {
      if (buffers.length == 1) {
        writeOne(position, buffers[0]);
      } else {
        gather(position, buffers);
      }
    } finally {
      restore(interrupted);
    }
  }

  @Override
  public void read(long position, ByteBuffer target) throws IOException {
    boolean interrupted = Thread.interrupted();
    int limit = target.limit();
    try {
      for (long at = position; target.position() < limit; ) {
        int count = channel.read(nextChunk(target, limit), at);
        if (count < 0) {
          throw new EOFException(path + " ends before byte " + at);
        }
        at += count;
      }
    } finally {
      target.limit(limit);
      restore(interrupted);
    }
  }

  @Override
  public synchronized void truncate(long size) throws IOException {
    cursorKnown = false;
    uninterrupted(() -> channel.truncate(size));
  }

  @Override
  public void sync() throws IOException {
    uninterrupted(() -> channel.force(false));
  }

  void syncWithMetadata() throws IOException {
    uninterrupted(() -> channel.force(true));
  }

  @Override
  public FileChannel channel() {
    return channel;
  }

  @Override
  public void close() throws IOException {
    channel.close();
  }

  private void writeOne(long position, ByteBuffer buffer) throws IOException {
    int limit = buffer.limit();
    try {
      for (long at = position; buffer.position() < limit; ) {
        at += channel.write(nextChunk(buffer, limit), at);
      }
    } finally {
      buffer.limit(limit);
    }
  }

  private synchronized void gather(long position, ByteBuffer[] buffers) throws IOException {
    long total = 0;
    for (ByteBuffer buffer : buffers) {
      total += buffer.remaining();
    }
    if (!cursorKnown || cursor != position) {
      channel.position(position);
    }
    cursorKnown = false;
    for (long written = 0; written < total; ) {
      written += channel.write(buffers);
    }
    cursor = position + total;
    cursorKnown = true;
  }

  private static ByteBuffer nextChunk(ByteBuffer buffer, int limit) {
    boolean whole = buffer.isDirect() || limit - buffer.position() <= HEAP_CHUNK_BYTES;
    return buffer.limit(whole ? limit : buffer.position() + HEAP_CHUNK_BYTES);
  }

  private static void uninterrupted(Call call) throws IOException {
    boolean interrupted = Thread.interrupted();
    try {
      call.run();
    } finally {
      restore(interrupted);
    }
  }

  private static void restore(boolean interrupted) {
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  private interface Call {
    void run() throws IOException;
  }
}
