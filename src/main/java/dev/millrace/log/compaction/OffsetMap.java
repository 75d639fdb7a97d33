package dev.millrace.log.compaction;

import dev.millrace.log.util.CpuThrottler;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.concurrent.ThreadLocalRandom;

/**
 * The latest offset of each key, in bounded memory. Unlike Kafka's, this map stores whole keys, so
 * a hash collision cannot lose a record.
 *
 * <pre>
 * entry: offset (8), length of the key (4), key
 * </pre>
 */
final class OffsetMap {
  private static final int KEY_AT = Long.BYTES + Integer.BYTES;
  private static final int FREE = 0;

  /** The table is at least a quarter full. */
  private static final int TABLE_BYTES_PER_KEY = 4 * Integer.BYTES;

  private final int maxBytes;

  /** Unknown to producers, so that they cannot choose keys that collide. */
  private final long seed = ThreadLocalRandom.current().nextLong();

  private ByteBuffer entries = ByteBuffer.allocate(256);

  /** Where each entry starts, plus one. */
  private int[] slots = new int[16];

  private int count;

  OffsetMap(int maxBytes) {
    this.maxBytes = maxBytes;
  }

  /**
   * Returns whether the key fitted. The first key always does, so that every pass makes progress.
   */
  boolean put(byte[] key, long offset) {
    int slot = slotOf(key, 0, key.length);
    if (slots[slot] != FREE) {
      entries.putLong(slots[slot] - 1, offset);
      return true;
    }
    long needed = (long) entries.position() + KEY_AT + key.length;
    if (count > 0 && needed + (count + 1L) * TABLE_BYTES_PER_KEY > maxBytes) {
      return false;
    }
    if (needed > entries.capacity()) {
      long capacity = Math.max(needed, Math.min(2L * entries.capacity(), maxBytes));
      entries = ByteBuffer.allocate((int) capacity).put(entries.flip());
    }
    slots[slot] = entries.position() + 1;
    entries.putLong(offset).putInt(key.length).put(key);
    if (++count > slots.length / 2) {
      rehash();
    }
    return true;
  }

  boolean hasNewer(byte[] key, long offset) {
    int entry = slots[slotOf(key, 0, key.length)];
    return entry != FREE && entries.getLong(entry - 1) > offset;
  }

  private void rehash() {
    int[] oldSlots = slots;
    slots = new int[2 * oldSlots.length];
    for (int entry : oldSlots) {
      if (entry != FREE) {
        slots[slotOf(entries.array(), keyStart(entry), keyEnd(entry))] = entry;
        CpuThrottler.maybeYield(keyEnd(entry) - keyStart(entry));
      }
    }
  }

  /** The slot that has this key, or the free one where it belongs. */
  private int slotOf(byte[] bytes, int from, int to) {
    long hash = seed;
    for (int i = from; i < to; i++) {
      hash = (hash ^ (bytes[i] & 0xff)) * 0x9e37_79b9_7f4a_7c15L;
      hash ^= hash >>> 32;
    }
    int mask = slots.length - 1;
    for (int slot = (int) hash & mask; ; slot = (slot + 1) & mask) {
      int entry = slots[slot];
      if (entry == FREE
          || Arrays.equals(entries.array(), keyStart(entry), keyEnd(entry), bytes, from, to)) {
        return slot;
      }
    }
  }

  private static int keyStart(int entry) {
    return entry - 1 + KEY_AT;
  }

  private int keyEnd(int entry) {
    return keyStart(entry) + entries.getInt(entry - 1 + Long.BYTES);
  }
}
