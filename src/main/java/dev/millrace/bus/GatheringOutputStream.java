package dev.millrace.bus;

import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Collects an envelope in chunks, so that its records are copied once, when the size is known. */
final class GatheringOutputStream extends OutputStream {
  private final List<ByteBuffer> chunks = new ArrayList<>();
  private byte @Nullable [] borrowed;

  /** The array will not change before {@link #toByteArray}, so writes from it need no copy. */
  void borrow(byte[] array) {
    borrowed = array;
  }

  /** Leaves room for a header, which the caller may fill at any time before the end. */
  ByteBuffer reserve(int bytes) {
    ByteBuffer room = ByteBuffer.allocate(bytes);
    chunks.add(room.duplicate());
    return room;
  }

  @Override
  public void write(int value) {
    reserve(1).put((byte) value);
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

  int sizeSince(int mark) {
    int size = 0;
    for (int i = mark; i < chunks.size(); i++) {
      size = Math.addExact(size, chunks.get(i).remaining());
    }
    return size;
  }

  void rewindTo(int mark) {
    chunks.subList(mark, chunks.size()).clear();
  }

  byte[] toByteArray() {
    ByteBuffer whole = ByteBuffer.allocate(sizeSince(0));
    chunks.forEach(whole::put);
    return whole.array();
  }
}
