package dev.millrace.stream;

import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Keeps values that each cover a range of offsets, for any thread. Past its budget it drops those
 * used longest ago, but never the newest, however large.
 */
final class RangeCache<K, V> {
  private static final long BYTES_PER_ITEM = 256;

  private final class Item {
    final K key;
    final long from;
    final long next;
    final V value;
    final long bytes;
    long usedNs = System.nanoTime();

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
  private final Set<Item> byUse = new LinkedHashSet<>();
  private long bytes;

  RangeCache(long budgetBytes) {
    this.budgetBytes = budgetBytes;
  }

  synchronized @Nullable V find(K key, long offset) {
    TreeMap<Long, Item> items = byKey.get(key);
    Map.Entry<Long, Item> floor = items == null ? null : items.floorEntry(offset);
    if (floor == null || floor.getValue().next <= offset) {
      return null;
    }
    Item item = floor.getValue();
    item.usedNs = System.nanoTime();
    byUse.remove(item);
    byUse.add(item);
    return item.value;
  }

  synchronized void put(K key, long from, long next, V value, long valueBytes) {
    var item = new Item(key, from, next, value, valueBytes + BYTES_PER_ITEM);
    Item replaced = byKey.computeIfAbsent(key, unused -> new TreeMap<>()).put(from, item);
    if (replaced != null) {
      byUse.remove(replaced);
      bytes -= replaced.bytes;
    }
    byUse.add(item);
    bytes += item.bytes;
    while (bytes > budgetBytes && byUse.size() > 1) {
      remove(byUse.iterator().next());
    }
  }

  synchronized void dropUnusedFor(long ms) {
    long nowNs = System.nanoTime();
    while (!byUse.isEmpty() && nowNs - byUse.iterator().next().usedNs >= ms * 1_000_000) {
      remove(byUse.iterator().next());
    }
  }

  private void remove(Item item) {
    byUse.remove(item);
    bytes -= item.bytes;
    TreeMap<Long, Item> items = Objects.requireNonNull(byKey.get(item.key));
    items.remove(item.from);
    if (items.isEmpty()) {
      byKey.remove(item.key);
    }
  }
}
