package dev.millrace.disk;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.Arrays;
import java.util.BitSet;
import java.util.Random;

/** One file's bytes: as programs see them, and as the last sync left them. */
final class FakeContents {
  private static final int SECTOR_BYTES = 512;

  private byte[] bytes = new byte[0];
  private int size;
  private byte[] durable = new byte[0];
  private int durableSize;
  private int dirtyFrom = Integer.MAX_VALUE;
  private int dirtyTo;

  /** Bytes that programs still see, and that no sync will store unless they are written again. */
  private final BitSet dropped = new BitSet();

  int size() {
    return size;
  }

  byte[] read(int position, int length) {
    return Arrays.copyOfRange(bytes, position, position + length);
  }

  /** One character for each byte that a power cut would leave for certain. */
  String syncedText() {
    return new String(durable, 0, durableSize, ISO_8859_1);
  }

  void write(int position, byte[] source, int length) {
    if (length == 0) {
      return;
    }
    if (position + length > bytes.length) {
      bytes = Arrays.copyOf(bytes, Math.max(position + length, 2 * bytes.length));
    }
    System.arraycopy(source, 0, bytes, position, length);
    dirtyFrom = Math.min(dirtyFrom, Math.min(position, size));
    dirtyTo = Math.max(dirtyTo, position + length);
    dropped.clear(position, position + length);
    size = Math.max(size, position + length);
  }

  void truncate(long newSize) {
    if (newSize < size) {
      Arrays.fill(bytes, (int) newSize, size, (byte) 0);
      dirtyTo = Math.max(dirtyTo, size);
      dropped.clear((int) newSize, size);
      size = (int) newSize;
      dirtyFrom = Math.min(dirtyFrom, size);
    }
  }

  void sync() {
    if (durable.length < size) {
      durable = Arrays.copyOf(durable, bytes.length);
    }
    if (size < durableSize) {
      Arrays.fill(durable, size, durableSize, (byte) 0);
    }
    int end = Math.min(dirtyTo, size);
    for (int from = dirtyFrom; from < end; ) {
      int nextDropped = dropped.nextSetBit(from);
      int to = nextDropped < 0 ? end : Math.min(nextDropped, end);
      System.arraycopy(bytes, from, durable, from, to - from);
      from = dropped.nextClearBit(to);
    }
    durableSize = size;
    dirtyFrom = Integer.MAX_VALUE;
    dirtyTo = 0;
  }

  /**
   * As Linux does when it cannot write pages back: it marks them clean. Returns whether any were.
   */
  boolean dropDirty() {
    int end = Math.min(dirtyTo, size);
    if (dirtyFrom < end) {
      dropped.set(dirtyFrom, end);
    }
    return dirtyFrom < end;
  }

  /** The dropped pages leave the cache, and reads get what the disk has. */
  void evictDropped() {
    dropped.stream().forEach(at -> bytes[at] = at < durableSize ? durable[at] : 0);
    dropped.clear();
  }

  /** Keeps none, all, a prefix or some sectors of what was not synced. A sector is never mixed. */
  void losePower(Random random) {
    evictDropped();
    if (dirtyFrom == Integer.MAX_VALUE) {
      return;
    }
    int fate = random.nextInt(4);
    int newSize =
        switch (fate) {
          case 0 -> durableSize;
          case 1 -> size;
          default ->
              size > durableSize
                  ? durableSize + random.nextInt(size - durableSize + 1)
                  : random.nextBoolean() ? size : durableSize;
        };
    byte[] left = new byte[newSize];
    System.arraycopy(durable, 0, left, 0, Math.min(durableSize, newSize));
    int written = Math.min(size, newSize);
    for (int at = 0; at < written; at += SECTOR_BYTES) {
      if (fate == 3 ? random.nextInt(3) > 0 : fate != 0) {
        System.arraycopy(bytes, at, left, at, Math.min(SECTOR_BYTES, written - at));
      }
    }
    bytes = left;
    size = newSize;
    dirtyFrom = 0;
    dirtyTo = size;
    sync();
  }
}
