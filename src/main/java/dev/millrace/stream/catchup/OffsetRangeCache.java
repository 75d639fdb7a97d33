package dev.millrace.stream.catchup;

import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A thread-safe LRU cache of values that each cover a range of offsets. The newest value is never
 * evicted for its size, however large.
 *
 * <p>A value is <em>passed</em> from when its successor is stored until someone asks for it again.
 * Passed values get only a small part of the budget. Otherwise one replay would fill the cache with
 * what nobody reads again, and the garbage collector would copy all that at every collection.
 */
public final class OffsetRangeCache<K, V> {
  private static final long BYTES_PER_ITEM = 256;
  private static final int BUDGET_PER_PASSED_BYTE = 16;

  private final class Item {
    final K key;
    final long from;
    final long next;
    final V value;
    final long bytes;
    long usedMs;

    Item(K key, long from, long next, V value, long bytes) {
      this.key = key;
      this.from = from;
      this.next = next;
      this.value = value;
      this.bytes = bytes;
    }
  }

  private final long budgetBytes;
  private final Map<K, TreeMap<Long, Item>> byKey = new HashMap<>();
  private final Set<Item> leastRecentlyUsedFirst = new LinkedHashSet<>();
  private final Set<Item> passedOldestFirst = new LinkedHashSet<>();
  private long bytes;
  private long passedBytes;

  public OffsetRangeCache(long budgetBytes) {
    this.budgetBytes = budgetBytes;
  }

  public synchronized @Nullable V find(K key, long offset, long nowMs) {
    TreeMap<Long, Item> items = byKey.get(key);
    Map.Entry<Long, Item> floor = items == null ? null : items.floorEntry(offset);
    if (floor == null || floor.getValue().next <= offset) {
      return null;
    }
    Item item = floor.getValue();
    item.usedMs = nowMs;
    passedBytes -= passedOldestFirst.remove(item) ? item.bytes : 0;
    leastRecentlyUsedFirst.remove(item);
    leastRecentlyUsedFirst.add(item);
    return item.value;
  }

  public synchronized void put(K key, long from, long next, V value, long valueBytes, long nowMs) {
    var item = new Item(key, from, next, value, valueBytes + BYTES_PER_ITEM);
    item.usedMs = nowMs;
    TreeMap<Long, Item> items = byKey.computeIfAbsent(key, unused -> new TreeMap<>());
    Item replaced = items.put(from, item);
    if (replaced != null) {
      uncount(replaced);
    }
    leastRecentlyUsedFirst.add(item);
    bytes += item.bytes;
    Map.Entry<Long, Item> before = items.lowerEntry(from);
    if (before != null
        && before.getValue().next >= from
        && passedOldestFirst.add(before.getValue())) {
      passedBytes += before.getValue().bytes;
    }
    while (passedBytes > budgetBytes / BUDGET_PER_PASSED_BYTE) {
      remove(passedOldestFirst.iterator().next());
    }
    while (bytes > budgetBytes && leastRecentlyUsedFirst.size() > 1) {
      remove(leastRecentlyUsedFirst.iterator().next());
    }
  }

  public synchronized void evictUnusedSince(long cutoffMs) {
    while (!leastRecentlyUsedFirst.isEmpty()
        && leastRecentlyUsedFirst.iterator().next().usedMs <= cutoffMs) {
      remove(leastRecentlyUsedFirst.iterator().next());
    }
  }

  private void uncount(Item item) {
    leastRecentlyUsedFirst.remove(item);
    bytes -= item.bytes;
    passedBytes -= passedOldestFirst.remove(item) ? item.bytes : 0;
  }

  private void remove(Item item) {
    uncount(item);
    TreeMap<Long, Item> items = Objects.requireNonNull(byKey.get(item.key));
    items.remove(item.from);
    if (items.isEmpty()) {
      byKey.remove(item.key);
    }
  }
}
