package dev.millrace.stream.view;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import dev.millrace.filter.Filter;
import dev.millrace.filter.IndexField;
import dev.millrace.filter.IndexTerm;
import dev.millrace.stream.rows.Head;
import dev.millrace.stream.rows.Row;
import dev.millrace.stream.rows.TableIndex;
import dev.millrace.stream.rows.TableSnapshot;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the rows that may concern one view's filter: by their keys, through a secondary index, or
 * else by visiting all. It serves one reader, on one worker at a time.
 */
public final class RowFinder {
  private static final int MAX_INDEXES_PER_FILTER = 3;
  private static final int MAX_ROWS_BY_KEY = 50_000;
  private static final int POSTINGS_PER_READ = 512;

  private final @Nullable Filter filter;
  private final Optional<IndexTerm> keyTerm;
  private final List<IndexTerm> fieldTerms;
  private boolean hasTooManyKeys;
  private boolean scansAll;

  // For the current snapshot of the table.
  private @Nullable Map<Integer, long[]> offsetsByKey;
  private @Nullable IndexTerm term;

  public RowFinder(@Nullable Filter filter) {
    this.filter = filter;
    List<IndexTerm> terms = filter == null ? List.of() : filter.terms();
    keyTerm = terms.stream().filter(each -> each.field().isKey()).findAny();
    fieldTerms =
        keyTerm.isPresent() ? List.of() : terms.stream().limit(MAX_INDEXES_PER_FILTER).toList();
  }

  /** The secondary indexes that would serve the filter. */
  public List<IndexField> fields() {
    return fieldTerms.stream().map(IndexTerm::field).toList();
  }

  /** Whether the last read had to test every row. */
  boolean scansAll() {
    return scansAll;
  }

  /** Call for each snapshot, before {@link #scan}. */
  void prepare(TableSnapshot table, IntFunction<ViewPosition> positions) {
    offsetsByKey = hasTooManyKeys ? null : findByKey(table, positions);
    term = offsetsByKey == null ? rarestTerm(table) : null;
    scansAll = filter != null && offsetsByKey == null && term == null;
  }

  /**
   * Visits rows in a range, until the visitor returns false or a limit is reached. Returns where to
   * go on.
   *
   * @param isSnapshot whether only each row's own values count, and not what it replaced
   */
  long scan(
      TableSnapshot table,
      int partition,
      long from,
      long to,
      boolean isSnapshot,
      Predicate<Row> visitor) {
    if (offsetsByKey != null) {
      long[] offsets = offsetsByKey.getOrDefault(partition, new long[0]);
      return visit(table, partition, offsets, from, to, visitor);
    }
    // An index does not know what a row replaces in another partition.
    if (term == null || (!isSnapshot && table.state().hasSplitKeys())) {
      return table.scanRows(partition, from, to, visitor);
    }
    TableIndex index = requireNonNull(table.state().indexOn(term.field()));
    LongStream.Builder found = LongStream.builder();
    long end = to;
    for (String value : term.values()) {
      long[] offsets = table.postings(index, value, partition, from, end, POSTINGS_PER_READ);
      end = offsets.length < POSTINGS_PER_READ ? end : offsets[offsets.length - 1] + 1;
      Arrays.stream(offsets).forEach(found);
    }
    return visit(table, partition, found.build().sorted().distinct().toArray(), from, end, visitor);
  }

  private static long visit(
      TableSnapshot table,
      int partition,
      long[] offsets,
      long from,
      long to,
      Predicate<Row> visitor) {
    for (long offset : offsets) {
      Row row = offset >= from && offset < to ? table.row(partition, offset) : null;
      if (row != null && !visitor.test(row)) {
        return offset + 1;
      }
    }
    return to;
  }

  /** Each key's newest row below the reader's cut, and all after it. Null if that is too many. */
  private @Nullable Map<Integer, long[]> findByKey(
      TableSnapshot table, IntFunction<ViewPosition> positions) {
    List<Head> heads = new ArrayList<>();
    byte[] prefix = filter == null ? null : filter.keyPrefix();
    if (keyTerm.isPresent() && keyTerm.get().keys().size() == keyTerm.get().values().size()) {
      keyTerm.get().keys().stream()
          .flatMap(spelled -> table.keysSpelled(spelled).stream())
          .forEach(key -> heads.addAll(table.heads(key)));
    } else if (prefix != null) {
      table.scanHeads(prefix, head -> heads.add(head) && heads.size() <= MAX_ROWS_BY_KEY);
    } else {
      return null;
    }
    Map<Integer, LongStream.Builder> found = new HashMap<>();
    int count = 0;
    for (Head head : heads) {
      long cut = positions.apply(head.partition()).cut();
      for (long offset = head.offset(); offset != Row.NO_PREVIOUS; ) {
        if (++count > MAX_ROWS_BY_KEY) {
          hasTooManyKeys = true;
          return null;
        }
        found.computeIfAbsent(head.partition(), unused -> LongStream.builder()).add(offset);
        Row row = offset < cut ? null : table.row(head.partition(), offset);
        offset = row == null ? Row.NO_PREVIOUS : row.previous();
      }
    }
    return Map.copyOf(Maps.transformValues(found, offsets -> offsets.build().sorted().toArray()));
  }

  private @Nullable IndexTerm rarestTerm(TableSnapshot table) {
    Map<IndexTerm, TableIndex> usable = new LinkedHashMap<>();
    for (IndexTerm candidate : fieldTerms) {
      TableIndex index = table.state().indexOn(candidate.field());
      if (index != null && index.isComplete()) {
        usable.put(candidate, index);
      }
    }
    if (term != null && usable.containsKey(term)) {
      return term;
    }
    return usable.entrySet().stream()
        .min(Comparator.comparingLong(each -> estimateRows(table, each.getKey(), each.getValue())))
        .map(Map.Entry::getKey)
        .orElse(null);
  }

  /** From a sample: one of the values, in the first few partitions. */
  private static long estimateRows(TableSnapshot table, IndexTerm term, TableIndex index) {
    long rows = 0;
    for (String value : term.values().stream().limit(1).toList()) {
      for (int partition = 0;
          partition < Math.min(4, table.state().partitions().size());
          partition++) {
        rows +=
            table.postings(index, value, partition, 0, Long.MAX_VALUE, POSTINGS_PER_READ).length;
      }
    }
    return rows * term.values().size();
  }
}
