package dev.millrace.bus;

import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Gathers a message, and copies the records in it only once, when its size is known. */
final class GatheringOutputStream extends OutputStream {
  private final List<ByteBuffer> chunks = new ArrayList<>();
  private byte @Nullable [] borrowed;

  /** The array will not change before {@link #join}, so writes from it need no copy. */
  void borrow(byte[] array) {
    borrowed = array;
  }

  @Override
  public void write(int value) {
    chunks.add(ByteBuffer.wrap(new byte[] {(byte) value}));
  }

  @Override
  public void write(byte[] bytes, int from, int count) {
    chunks.add(
        bytes == borrowed
            ? ByteBuffer.wrap(bytes, from, count)
            : ByteBuffer.wrap(Arrays.copyOfRange(bytes, from, from + count)));
  }

  int mark() {
    return chunks.size();
  }

  void rewindTo(int mark) {
    chunks.subList(mark, chunks.size()).clear();
  }

  byte[] join() {
    int size = 0;
    for (ByteBuffer chunk : chunks) {
      size = Math.addExact(size, chunk.remaining());
    }
    ByteBuffer whole = ByteBuffer.allocate(size);
    chunks.forEach(whole::put);
    return whole.array();
  }
}
