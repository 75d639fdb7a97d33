package dev.millrace.stream.table;

import static java.util.Objects.requireNonNull;

import dev.millrace.stream.rows.TableHeader;
import dev.millrace.stream.rows.TableKeys;
import dev.millrace.stream.store.SortedStore;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Predicate;

/**
 * Keeps the store within its bounds: drops the tables of deleted topics, those long unused, and
 * then the least recently used while the store is too large. One sweep at a time, on a worker.
 */
final class TableJanitor {
  private static final long FLUSH_MS = 30_000;

  /**
   * What a sweep found.
   *
   * @param bytes the size of each table that is left
   * @param limitBytes what the tables may take together
   * @param isTooLarge whether they take more, and only open ones are left
   */
  record Report(Map<UUID, Long> bytes, long limitBytes, boolean isTooLarge) {
    static final Report NO_STORE = new Report(Map.of(), 0, false);
  }

  private final TableCatalog catalog;
  private final TableSettings settings;
  private final Predicate<UUID> isOpen;
  private long flushedMs;

  TableJanitor(TableCatalog catalog, TableSettings settings, Predicate<UUID> isOpen) {
    this.catalog = catalog;
    this.settings = settings;
    this.isOpen = isOpen;
  }

  Report sweep(Predicate<UUID> topicExists, long nowMs) throws IOException {
    Map<UUID, TableHeader> kept = new HashMap<>();
    List<TableKeys> dropped = new ArrayList<>();
    catalog.ifPresent(
        store -> {
          kept.putAll(TableCatalog.headersIn(store));
          for (UUID topicId : List.copyOf(kept.keySet())) {
            long unusedMs = nowMs - requireNonNull(kept.get(topicId)).usedMs();
            if (!topicExists.test(topicId) || unusedMs >= settings.unusedMs()) {
              dropIfClosed(store, topicId, kept, dropped);
            }
          }
          if (kept.isEmpty()) {
            catalog.remove();
          }
        });
    SortedStore store = catalog.current();
    if (store == null || kept.isEmpty()) {
      return Report.NO_STORE;
    }
    dropped.forEach(keys -> store.reclaim(keys.first(), keys.last()));
    if (Math.abs(nowMs - flushedMs) >= FLUSH_MS) {
      flushedMs = nowMs;
      store.flush();
    }
    return fit(store, kept);
  }

  /** The tables are a cache, so they leave the logs at least half of the room that is left. */
  private Report fit(SortedStore store, Map<UUID, TableHeader> kept) throws IOException {
    long usableBytes = Files.getFileStore(settings.folder()).getUsableSpace();
    long limitBytes = Math.min(settings.maxBytes(), (store.sizeBytes() + usableBytes) / 2);
    Map<UUID, Long> bytes = new HashMap<>();
    kept.forEach(
        (id, header) ->
            bytes.put(id, store.sizeBytes(header.keys().first(), header.keys().last())));
    long excess = bytes.values().stream().mapToLong(Long::longValue).sum() - limitBytes;
    List<UUID> leastRecentlyUsedFirst = new ArrayList<>(kept.keySet());
    leastRecentlyUsedFirst.sort(
        Comparator.comparingLong(id -> requireNonNull(kept.get(id)).usedMs()));
    List<TableKeys> dropped = new ArrayList<>();
    for (UUID topicId : leastRecentlyUsedFirst) {
      if (excess > 0 && dropIfClosed(store, topicId, kept, dropped)) {
        excess -= requireNonNull(bytes.remove(topicId));
      }
    }
    dropped.forEach(keys -> store.reclaim(keys.first(), keys.last()));
    return new Report(bytes, limitBytes, excess > 0);
  }

  private boolean dropIfClosed(
      SortedStore store, UUID topicId, Map<UUID, TableHeader> kept, List<TableKeys> dropped) {
    // A table counts as open before it reads the catalog, which it cannot do meanwhile.
    synchronized (catalog) {
      TableHeader header = TableCatalog.headersIn(store).get(topicId);
      if (header == null || isOpen.test(topicId)) {
        return false;
      }
      catalog.drop(store, topicId, header.keys());
      kept.remove(topicId);
      return dropped.add(header.keys());
    }
  }
}
