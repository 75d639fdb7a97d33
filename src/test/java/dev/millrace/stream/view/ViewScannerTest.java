package dev.millrace.stream.view;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.filter.Filter;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.PartitionState.LeaderCandidates;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.settings.TopicSettings;
import dev.millrace.record.RecordContents;
import dev.millrace.schema.SchemaSet;
import dev.millrace.stream.render.DecodedRecord;
import dev.millrace.stream.render.Effect;
import dev.millrace.stream.render.EffectSink;
import dev.millrace.stream.rows.PartitionProgress;
import dev.millrace.stream.rows.TableDraft;
import dev.millrace.stream.rows.TableEditor;
import dev.millrace.stream.rows.TableHeader;
import dev.millrace.stream.rows.TableSnapshot;
import dev.millrace.stream.rows.TableState;
import dev.millrace.stream.rows.TableSweeper;
import dev.millrace.stream.store.SortedStore;
import dev.millrace.stream.store.StoreSession;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Readers that take one row at a time, in every order of the partitions, while few keys are written
 * to any partition, expire and lose their history. {@code -Dseeds=N} tries more.
 */
class ViewScannerTest {
  private static final int PARTITIONS = 3;

  private enum Kind {
    /** Keeps its position, and is never told of a key that it does not hold. */
    EXACT,
    /** Now and then keeps only its offsets. */
    LOSES_TOKEN,
    /** Now and then goes back to its last commit, and keeps what it holds. */
    GROUP
  }

  @Test
  void everyReaderEndsWithEachKeysNewestRecord(@TempDir Path folder) {
    List<Filter> filters =
        List.of(
            Filter.compile("value % 2 == 0"),
            Filter.compile("value % 3 == 0"),
            Filter.compile("key in ['0', '1'] && value % 2 == 0"));
    List<String> failures = new ArrayList<>();
    try (var store = SortedStore.open(folder, 16 << 20)) {
      for (int seed = 1; seed <= Integer.getInteger("seeds", 500); seed++) {
        failures.addAll(new Run(store, seed, filters.get(seed % filters.size())).failures());
      }
    }
    assertThat(failures.stream().sorted(Comparator.comparingInt(String::length)).limit(3))
        .as("the shortest of %d failures", failures.size())
        .isEmpty();
  }

  private static final class Run {
    private final SortedStore store;
    private final int seed;
    private final Filter filter;
    private final Random random;
    private final Topic topic;
    private final List<DecodedRecord> log = new ArrayList<>();
    private final List<Reader> readers = new ArrayList<>();
    private TableState state;

    Run(SortedStore store, int seed, Filter filter) {
      this.store = store;
      this.seed = seed;
      this.filter = filter;
      random = new Random(seed);
      var partition =
          new PartitionState(1, 0, 0, List.of(1), List.of(1), LeaderCandidates.NONE, null);
      topic =
          new Topic(
              new UUID(0, seed),
              "t",
              Collections.nCopies(PARTITIONS, partition),
              TopicSettings.DEFAULTS);
      try (StoreSession session = store.begin()) {
        state = TableState.read(session, topic, TableHeader.empty(seed, 0));
      }
    }

    List<String> failures() {
      for (int step = 0; step < 24; step++) {
        change();
        if (step % 8 == 7) {
          for (Kind kind : Kind.values()) {
            readers.add(new Reader(kind));
          }
        }
        readers.forEach(Reader::wander);
      }
      for (Reader reader : readers) {
        while (reader.step()) {}
      }
      return readers.stream()
          .filter(reader -> reader.wasToldOfOtherKey || !reader.held.equals(newest()))
          .map(
              reader ->
                  "seed %d: %s with %s has %s, not %s%nlog %s%n%s"
                      .formatted(
                          seed,
                          reader.kind,
                          filter.source(),
                          reader.held,
                          newest(),
                          log.stream().map(ViewScannerTest::describe).toList(),
                          String.join("\n", reader.trace)))
          .toList();
    }

    private void change() {
      int index = random.nextInt(PARTITIONS);
      PartitionProgress at = state.partition(index);
      switch (random.nextInt(20)) {
        case 0, 1 -> edit(draft -> draft.expireBelow(index, random.nextLong(at.end() + 1)));
        case 2 -> edit(draft -> new TableSweeper(draft, index).dropExpired(at.start()));
        case 3 ->
            edit(
                draft ->
                    new TableSweeper(draft, index)
                        .trimHistory(Math.max(at.trimmedTo(), at.end() - 3), 0, false));
        default -> {
          byte[] key = ("" + random.nextInt(3)).getBytes(UTF_8);
          byte[] value = random.nextInt(5) == 0 ? null : ("" + log.size()).getBytes(UTF_8);
          var record =
              new DecodedRecord(
                  index,
                  at.end(),
                  new RecordContents(random.nextInt(9), key, value, List.of()),
                  SchemaSet.NONE);
          log.add(record);
          edit(
              draft -> {
                var editor = new TableEditor(draft, index, true);
                editor.apply(record, null);
                editor.advanceTo(record.offset() + 1, 0, 0);
              });
        }
      }
    }

    private void edit(Consumer<TableDraft> editor) {
      StoreSession session = store.begin();
      try (session) {
        var draft = new TableDraft(state, session);
        editor.accept(draft);
        state = draft.finish(topic, 0);
      }
      store.commit(session);
    }

    private Map<String, String> newest() {
      Map<String, DecodedRecord> heads = new HashMap<>();
      log.stream()
          .filter(record -> record.offset() >= state.partition(record.partition()).start())
          .forEach(record -> heads.put(keyOf(record) + "/" + record.partition(), record));
      Map<String, String> newest = new TreeMap<>();
      heads.values().stream()
          .sorted(
              Comparator.<DecodedRecord>comparingLong(record -> record.message().timestamp())
                  .thenComparingInt(DecodedRecord::partition))
          .forEach(
              record ->
                  newest.compute(
                      keyOf(record),
                      (key, old) -> record.isShownBy(filter) ? valueOf(record) : null));
      return newest;
    }

    private final class Reader implements EffectSink {
      final Kind kind;
      final Map<String, String> held = new TreeMap<>();
      private final Map<Integer, ViewPosition> positions = new TreeMap<>();
      private final List<String> trace = new ArrayList<>();
      private Map<Integer, ViewPosition> committed;
      boolean wasToldOfOtherKey;

      Reader(Kind kind) {
        this.kind = kind;
        reset();
      }

      void wander() {
        for (int steps = random.nextInt(3); steps > 0; steps--) {
          step();
        }
        int choice = random.nextInt(6);
        if (choice == 0 && kind == Kind.LOSES_TOKEN) {
          positions.replaceAll(
              (index, at) -> new ViewPosition(0, at.offset(), 0, state.partition(index).end()));
        } else if (choice == 0 && kind == Kind.GROUP) {
          committed.forEach(
              (index, at) ->
                  positions.put(
                      index,
                      new ViewPosition(
                          at.start(),
                          at.offset(),
                          at.snapshotEnd(),
                          state.partition(index).end())));
        } else if (choice == 1) {
          committed = Map.copyOf(positions);
        }
      }

      /** Returns false if there was nothing to read. */
      boolean step() {
        if (!ViewPosition.canResume(positions, state, kind == Kind.GROUP)) {
          reset();
        }
        trace.add(positions.toString().replaceAll("ViewPosition|[a-z]\\w+=", ""));
        List<Integer> order = new ArrayList<>(positions.keySet());
        Collections.shuffle(order, random);
        if (kind != Kind.GROUP) { // The snapshot comes first.
          order.sort(
              Comparator.comparing(
                  index -> positions.get(index).offset() >= positions.get(index).snapshotEnd()));
        }
        try (StoreSession session = store.begin()) {
          var scanner =
              new ViewScanner(
                  new TableSnapshot(state, session),
                  filter,
                  new RowFinder(filter),
                  positions,
                  kind == Kind.GROUP);
          for (int index : order) {
            ViewPosition at = positions.get(index);
            if (at.start() < state.partition(index).start()) {
              positions.put(index, at.startingAt(scanner.scanExpired(index, this, () -> true)));
              return true;
            }
          }
          for (int index : order) {
            ViewPosition at = positions.get(index);
            if (at.offset() < state.partition(index).end()) {
              long next =
                  at.offset() < at.snapshotEnd()
                      ? scanner.scanSnapshot(index, this, row -> {}, () -> true)
                      : scanner.scanChanges(index, this, () -> true);
              positions.put(index, at.at(next));
              return true;
            }
          }
          return false;
        }
      }

      @Override
      public void add(long position, DecodedRecord record, Effect effect) {
        trace.add("  " + effect + " " + describe(record));
        if (effect == Effect.RECORD && !record.isTombstone()) {
          assertThat(record.isShownBy(filter)).isTrue();
          held.put(keyOf(record), valueOf(record));
        } else if (held.remove(keyOf(record)) == null && kind == Kind.EXACT) {
          // Retractions for retention may come twice.
          wasToldOfOtherKey |= record.offset() >= state.partition(record.partition()).start();
        }
      }

      @Override
      public void addUnevaluated(long position) {}

      private void reset() {
        held.clear();
        for (int index = 0; index < PARTITIONS; index++) {
          positions.put(index, ViewPosition.snapshotOf(state.partition(index)));
        }
        committed = Map.copyOf(positions);
      }
    }
  }

  private static String describe(DecodedRecord record) {
    return "%d/%d %s=%s at %d"
        .formatted(
            record.partition(),
            record.offset(),
            keyOf(record),
            record.isTombstone() ? null : valueOf(record),
            record.message().timestamp());
  }

  private static String keyOf(DecodedRecord record) {
    return new String(record.message().key(), UTF_8);
  }

  private static String valueOf(DecodedRecord record) {
    return new String(record.message().value(), UTF_8);
  }
}
