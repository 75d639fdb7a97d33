package dev.millrace.bus;

import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Gathers a message, and copies the records in it only once, when its size is known. */
final class Pieces extends OutputStream {
  private final List<ByteBuffer> pieces = new ArrayList<>();
  private byte @Nullable [] lent;

  /** The array will not change before {@link #join}, so writes from it need no copy. */
  void borrow(byte[] array) {
    lent = array;
  }

  @Override
  public void write(int value) {
    pieces.add(ByteBuffer.wrap(new byte[] {(byte) value}));
  }

  @Override
  public void write(byte[] bytes, int from, int count) {
    pieces.add(
        bytes == lent
            ? ByteBuffer.wrap(bytes, from, count)
            : ByteBuffer.wrap(Arrays.copyOfRange(bytes, from, from + count)));
  }

  int mark() {
    return pieces.size();
  }

  void rewindTo(int mark) {
    pieces.subList(mark, pieces.size()).clear();
  }

  byte[] join() {
    int size = 0;
    for (ByteBuffer piece : pieces) {
      size = Math.addExact(size, piece.remaining());
    }
    ByteBuffer whole = ByteBuffer.allocate(size);
    pieces.forEach(whole::put);
    return whole.array();
  }
}
