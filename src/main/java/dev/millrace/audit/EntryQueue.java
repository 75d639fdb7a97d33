package dev.millrace.audit;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;

/**
 * The entries that are not in the topic yet, in order. Changes have room of their own, so that no
 * flood of other entries displaces one. Not thread-safe.
 */
final class EntryQueue {
  static final int MAX_CHANGE_BYTES = 16 << 20;
  static final int MAX_OTHER_BYTES = 4 << 20;

  @SuppressWarnings("ArrayRecordComponent") // Carried, never compared.
  private record Queued(byte[] entry, boolean isChange) {}

  private final Queue<Queued> queue = new ArrayDeque<>();
  private long changeBytes;
  private long otherBytes;

  boolean hasRoom(boolean isChange) {
    return isChange ? changeBytes < MAX_CHANGE_BYTES : otherBytes < MAX_OTHER_BYTES;
  }

  void add(byte[] entry, boolean isChange) {
    var queued = new Queued(entry, isChange);
    queue.add(queued);
    account(queued, 1);
  }

  /** The oldest entries, up to the one that reaches this size. */
  List<byte[]> peek(long bytes) {
    List<byte[]> oldest = new ArrayList<>();
    long left = bytes;
    for (var each = queue.iterator(); each.hasNext() && left > 0; ) {
      byte[] entry = each.next().entry();
      oldest.add(entry);
      left -= entry.length;
    }
    return oldest;
  }

  void remove(int count) {
    for (int i = 0; i < count; i++) {
      account(queue.remove(), -1);
    }
  }

  boolean isEmpty() {
    return queue.isEmpty();
  }

  private void account(Queued queued, int sign) {
    if (queued.isChange()) {
      changeBytes += (long) sign * queued.entry().length;
    } else {
      otherBytes += (long) sign * queued.entry().length;
    }
  }
}
