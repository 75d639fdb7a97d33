package dev.millrace.stream.live;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import dev.millrace.filter.Filter;
import dev.millrace.filter.IndexField;
import dev.millrace.filter.IndexTerm;
import dev.millrace.stream.render.Change;
import dev.millrace.stream.render.DecodedRecord;
import dev.millrace.stream.render.Selection;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Finds the audiences that may want a record, without visiting the others. Each is filed under one
 * term of its filter, or under its key prefix. What one record can cost is bounded: an audience
 * that would exceed a bound is refused, and left to the {@link FilterLane}.
 */
final class SubscriberIndex {
  private static final int MAX_FIELDS = 16;
  private static final int MAX_PREFIX_LENGTHS = 64;
  private static final int MAX_AUDIENCES_PER_VALUE = 32;

  private final List<Audience> unfiltered = new ArrayList<>(1);
  private final Map<IndexField, Map<String, List<Audience>>> byField = new LinkedHashMap<>();
  private final SortedMap<Integer, Map<String, List<Audience>>> byPrefixLength = new TreeMap<>();
  private final Map<Audience, IndexTerm> terms = new HashMap<>();

  /** Returns whether the index serves the audience. */
  boolean add(Audience audience) {
    Filter filter = audience.selection().filter();
    if (filter == null) {
      return unfiltered.add(audience);
    }
    if (!filter.isCheap()) {
      return false;
    }
    // Of status == "open" && user == "ann", the term that fewer audiences share is the telling one.
    IndexTerm term = filter.terms().stream().min(Comparator.comparingInt(this::load)).orElse(null);
    int termLoad = term == null ? MAX_AUDIENCES_PER_VALUE : load(term);
    String prefix = prefixOf(filter);
    if (prefix != null && load(prefix) < termLoad) {
      file(byPrefixLength, prefix.length(), Set.of(prefix), audience);
      return true;
    }
    if (term != null && termLoad < MAX_AUDIENCES_PER_VALUE) {
      terms.put(audience, term);
      file(byField, term.field(), term.values(), audience);
      return true;
    }
    return false;
  }

  /** Only for an audience that the index serves. */
  void remove(Audience audience) {
    Filter filter = audience.selection().filter();
    IndexTerm term = terms.remove(audience);
    if (filter == null) {
      unfiltered.remove(audience);
    } else if (term != null) {
      unfile(byField, term.field(), term.values(), audience);
    } else {
      String prefix = requireNonNull(prefixOf(filter));
      unfile(byPrefixLength, prefix.length(), Set.of(prefix), audience);
    }
  }

  /** May visit an audience more than once. The visitor must not change the index. */
  void forEachCandidate(DecodedRecord record, Consumer<Audience> visitor) {
    unfiltered.forEach(visitor);
    byField.forEach(
        (field, byValue) -> {
          for (String value : record.valuesOf(field)) {
            byValue.getOrDefault(value, List.of()).forEach(visitor);
          }
        });
    byte[] key = byPrefixLength.isEmpty() ? null : record.spelledKey();
    if (key != null) {
      byPrefixLength
          .headMap(key.length + 1)
          .forEach(
              (length, byPrefix) ->
                  byPrefix
                      .getOrDefault(new String(key, 0, length, ISO_8859_1), List.of())
                      .forEach(visitor));
    }
  }

  boolean isEmpty() {
    return unfiltered.isEmpty() && byField.isEmpty() && byPrefixLength.isEmpty();
  }

  /** The parsing and encoding that routing a change will need, for a worker to do beforehand. */
  Consumer<Change> preparation() {
    List<IndexField> fields = List.copyOf(byField.keySet());
    List<Selection> selections = unfiltered.stream().map(Audience::selection).toList();
    return change -> {
      fields.forEach(change.after()::valuesOf);
      change.before().forEach(before -> fields.forEach(before::valuesOf));
      selections.forEach(selection -> change.after().json(selection.raw()));
    };
  }

  private int load(IndexTerm term) {
    return load(byField, term.field(), MAX_FIELDS, term.values());
  }

  private int load(String prefix) {
    return load(byPrefixLength, prefix.length(), MAX_PREFIX_LENGTHS, Set.of(prefix));
  }

  /** The most audiences that any of the values has, or the bound if there is no room for them. */
  private static <K> int load(
      Map<K, Map<String, List<Audience>>> tables, K key, int maxTables, Set<String> values) {
    Map<String, List<Audience>> table = tables.get(key);
    if (table == null) {
      return tables.size() < maxTables ? 0 : MAX_AUDIENCES_PER_VALUE;
    }
    return values.stream()
        .mapToInt(value -> table.getOrDefault(value, List.of()).size())
        .max()
        .orElse(0);
  }

  private static <K> void file(
      Map<K, Map<String, List<Audience>>> tables, K key, Set<String> values, Audience audience) {
    for (String value : values) {
      tables
          .computeIfAbsent(key, unused -> new HashMap<>())
          .computeIfAbsent(value, unused -> new ArrayList<>(1))
          .add(audience);
    }
  }

  private static <K> void unfile(
      Map<K, Map<String, List<Audience>>> tables, K key, Set<String> values, Audience audience) {
    for (String value : values) {
      Map<String, List<Audience>> table = requireNonNull(tables.get(key));
      List<Audience> audiences = requireNonNull(table.get(value));
      audiences.remove(audience);
      if (audiences.isEmpty()) {
        table.remove(value);
      }
      if (table.isEmpty()) {
        tables.remove(key);
      }
    }
  }

  /** One character for each byte. */
  private static @Nullable String prefixOf(Filter filter) {
    byte[] prefix = filter.keyPrefix();
    return prefix == null ? null : new String(prefix, ISO_8859_1);
  }
}
