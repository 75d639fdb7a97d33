package dev.millrace.stream.view;

import dev.millrace.stream.catchup.OffsetRangeCache;
import dev.millrace.stream.render.RenderedRecords;
import dev.millrace.stream.render.Selection;
import dev.millrace.stream.table.KeyTable;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * The blocks that a node's views have lately rendered, so that readers with the same selection
 * share one scan. Thread-safe.
 */
public final class BlockCache {
  private static final int LOCKS = 64;
  private static final int MIN_ROWS = 32;
  private static final int MIN_BYTES = 8 << 10;

  /** A key holds on to a compiled filter. */
  private static final int BYTES_PER_KEY = 2048;

  /**
   * @param table the open table, by identity, since a rebuilt one may differ
   * @param context whatever else the block depends on
   */
  record Key(
      KeyTable table, int partition, Selection selection, boolean isSnapshot, List<Long> context) {}

  /**
   * A block of changes, or of a snapshot. The latter suits every snapshot that ends between {@code
   * minEnd} and {@code maxEnd}, once the rows that were replaced below that end are left out.
   *
   * @param successors of each row of a snapshot
   */
  @SuppressWarnings("ArrayRecordComponent") // Carried, never compared.
  record Cached(RenderedRecords records, long[] successors, long minEnd, long maxEnd) {
    boolean suits(long snapshotEnd) {
      return minEnd <= snapshotEnd && snapshotEnd <= maxEnd;
    }

    RenderedRecords asOf(long snapshotEnd) {
      return records.select(snapshotEnd, index -> successors[index] >= snapshotEnd);
    }
  }

  private final OffsetRangeCache<Key, Cached> blocks;
  private final List<Object> locks = Stream.generate(Object::new).limit(LOCKS).toList();

  public BlockCache(long heapBytes) {
    blocks = new OffsetRangeCache<>(Math.min(heapBytes / 16, 64 << 20));
  }

  public void evictUnusedSince(long cutoffMs) {
    blocks.evictUnusedSince(cutoffMs);
  }

  /**
   * The cached block that covers the offset and suits, or else a new one.
   *
   * @param rowsRead counts what rendering reads. A block that took little is not kept.
   */
  Cached get(
      Key key,
      long offset,
      long nowMs,
      LongSupplier rowsRead,
      Predicate<Cached> suits,
      Supplier<Cached> render) {
    // A reader that needs the same block waits for it, unless a costly filter may hold the lock.
    synchronized (
        key.selection().isIndexed() ? locks.get(Math.floorMod(key.hashCode(), LOCKS)) : key) {
      Cached block = blocks.find(key, offset, nowMs);
      if (block != null && suits.test(block)) {
        return block;
      }
      long rowsBefore = rowsRead.getAsLong();
      block = render.get();
      RenderedRecords records = block.records();
      long bytes =
          records.bytes() + (long) Long.BYTES * (block.successors().length + key.context().size());
      if (rowsRead.getAsLong() - rowsBefore >= MIN_ROWS || bytes >= MIN_BYTES) {
        blocks.put(key, records.from(), records.next(), block, bytes + BYTES_PER_KEY, nowMs);
      }
      return block;
    }
  }
}
