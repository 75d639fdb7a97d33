package dev.millrace.stream.table;

import dev.millrace.filter.IndexField;
import dev.millrace.stream.rows.TableIndex;
import dev.millrace.stream.rows.TableState;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;
import java.util.function.ToLongFunction;

/** When each secondary index of a table was last wanted, and which may give way. Thread-safe. */
final class IndexUsage {
  static final int MAX_INDEXES = 8;

  /** An index that was wanted this lately is not dropped, so that two cannot evict each other. */
  private static final long MIN_UNUSED_MS = 600_000;

  private final Map<IndexField, Long> usedMs = new ConcurrentHashMap<>();
  private final LongSupplier clockMs;

  IndexUsage(LongSupplier clockMs) {
    this.clockMs = clockMs;
  }

  void onUsed(TableState state, List<IndexField> fields) {
    for (IndexField field : fields) {
      if (state.indexOn(field) != null) {
        usedMs.put(field, clockMs.getAsLong());
      }
    }
  }

  void onDropped(TableIndex index) {
    usedMs.remove(index.field());
  }

  boolean isFull(TableState state) {
    return state.header().indexes().size() >= MAX_INDEXES;
  }

  boolean canAdd(TableState state) {
    return !isFull(state) || victim(state).isPresent();
  }

  Optional<TableIndex> victim(TableState state) {
    ToLongFunction<TableIndex> lastUse =
        index -> usedMs.getOrDefault(index.field(), Long.MIN_VALUE);
    return state.header().indexes().stream()
        .filter(TableIndex::isComplete)
        .min(Comparator.comparingLong(lastUse))
        .filter(index -> lastUse.applyAsLong(index) < clockMs.getAsLong() - MIN_UNUSED_MS);
  }
}
