package dev.millrace.stream.view;

import static java.util.Objects.requireNonNull;

import dev.millrace.stream.render.RecordRenderer;
import dev.millrace.stream.render.RenderedRecords;
import dev.millrace.stream.render.Selection;
import dev.millrace.stream.rows.TableSnapshot;
import dev.millrace.stream.rows.TableState;
import dev.millrace.stream.table.KeyTable;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.SortedMap;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * One read for a view, on a worker: renders its next blocks as JSON, or finds them in the cache.
 */
final class BlockRenderer {
  private static final int MAX_BYTES = 256 << 10;
  private static final long MAX_MS = 10;

  /**
   * What a view asks for.
   *
   * @param positions which the read moves, as if all its blocks were delivered
   * @param firstPartition where to begin, so that the partitions take turns
   * @param maxRecords no further block is read once there are this many records
   */
  record Request(
      Selection selection,
      SortedMap<Integer, ViewPosition> positions,
      boolean mayHoldMore,
      int firstPartition,
      long maxRecords) {}

  private final KeyTable table;
  private final TableSnapshot snapshot;
  private final TableState state;
  private final BlockCache cache;
  private final Request request;
  private final SortedMap<Integer, ViewPosition> positions;
  private final RowFinder finder;
  private final LongSupplier clockMs;
  private final long startMs;
  private final List<ViewRead.Block> blocks = new ArrayList<>();
  private @Nullable ViewScanner scanner;
  private long deadlineMs;
  private long bytes;
  private long records;

  BlockRenderer(
      KeyTable table,
      TableSnapshot snapshot,
      RowFinder finder,
      BlockCache cache,
      Request request,
      LongSupplier clockMs) {
    this.table = table;
    this.snapshot = snapshot;
    this.cache = cache;
    this.request = request;
    this.clockMs = clockMs;
    state = snapshot.state();
    positions = request.positions();
    this.finder = finder;
    startMs = clockMs.getAsLong();
    deadlineMs = startMs + MAX_MS;
  }

  ViewRead read() {
    if (!ViewPosition.canResume(positions, state, request.mayHoldMore())) {
      return new ViewRead(state, List.of(), true, false);
    }
    Queue<Integer> behind = new ArrayDeque<>(positions.tailMap(request.firstPartition()).keySet());
    behind.addAll(positions.headMap(request.firstPartition()).keySet());
    for (int partition : behind) {
      while (positionIn(partition).start() < state.partition(partition).start()) {
        if (isFull()) {
          return new ViewRead(state, blocks, false, false);
        }
        readExpired(partition);
      }
    }
    // The whole snapshot comes first, so that a reader can stop at its end. A group's member does
    // not hold up its other partitions for one that it has gained.
    boolean isInSnapshot = !request.mayHoldMore() && behind.stream().anyMatch(this::isInSnapshot);
    Predicate<Integer> isDone = isInSnapshot ? index -> !isInSnapshot(index) : this::isAtEnd;
    behind.removeIf(isDone);
    while (!behind.isEmpty() && !isFull()) {
      int partition = behind.remove();
      readNext(partition);
      if (!isDone.test(partition)) {
        behind.add(partition);
      }
    }
    return new ViewRead(state, blocks, false, positions.keySet().stream().allMatch(this::isAtEnd));
  }

  private void readExpired(int partition) {
    ViewPosition at = positionIn(partition);
    var renderer = new RecordRenderer(request.selection());
    long start = scanner().scanExpired(partition, renderer, timeLimit());
    add(
        new ViewRead.Block(partition, renderer.finish(at.start(), start), true),
        at.startingAt(start));
  }

  private void readNext(int partition) {
    ViewPosition at = positionIn(partition);
    RenderedRecords next =
        isInSnapshot(partition) ? readSnapshot(partition, at) : readChanges(partition, at);
    add(new ViewRead.Block(partition, next, false), at.at(next.next()));
  }

  private RenderedRecords readSnapshot(int partition, ViewPosition at) {
    var key =
        new BlockCache.Key(table, partition, request.selection(), true, rivalContext(partition));
    Supplier<BlockCache.Cached> render =
        () -> {
          var renderer = new RecordRenderer(request.selection());
          LongStream.Builder successors = LongStream.builder();
          long next =
              scanner()
                  .scanSnapshot(
                      partition, renderer, row -> successors.add(row.successor()), timeLimit());
          return new BlockCache.Cached(
              renderer.finish(at.offset(), next),
              successors.build().toArray(),
              at.snapshotEnd(),
              state.partition(partition).end());
        };
    return cache
        .get(
            key,
            at.offset(),
            startMs,
            snapshot::rowsRead,
            block -> block.suits(at.snapshotEnd()),
            render)
        .asOf(at.snapshotEnd());
  }

  private RenderedRecords readChanges(int partition, ViewPosition at) {
    Supplier<BlockCache.Cached> render =
        () -> {
          var renderer = new RecordRenderer(request.selection());
          long next = scanner().scanChanges(partition, renderer, timeLimit());
          return new BlockCache.Cached(renderer.finish(at.offset(), next), new long[0], 0, 0);
        };
    if (state.hasSplitKeys()) {
      return render.get().records();
    }
    var key = new BlockCache.Key(table, partition, request.selection(), false, List.of(at.start()));
    // A block of a later state would take the reader past the others' ends, where it cannot go
    // live.
    long end = state.partition(partition).end();
    return cache
        .get(
            key,
            at.offset(),
            startMs,
            snapshot::rowsRead,
            block -> block.records().next() <= end,
            render)
        .records();
  }

  /** With split keys, a snapshot's rows depend on the reader's cut in every other partition. */
  private List<Long> rivalContext(int partition) {
    List<Long> context = new ArrayList<>();
    for (int other = 0; state.hasSplitKeys() && other < state.partitions().size(); other++) {
      ViewPosition at = positions.get(other);
      context.add(state.partition(other).start());
      context.add(other == partition ? 0 : at == null ? state.partition(other).end() : at.cut());
    }
    return context;
  }

  /** Finding the rows of a key prefix takes a scan, which a read of cached blocks is spared. */
  private ViewScanner scanner() {
    if (scanner == null) {
      scanner =
          new ViewScanner(
              snapshot, request.selection().filter(), finder, positions, request.mayHoldMore());
      deadlineMs = clockMs.getAsLong() + MAX_MS;
    }
    return scanner;
  }

  private void add(ViewRead.Block block, ViewPosition after) {
    blocks.add(block);
    bytes += block.records().bytes();
    records += block.records().count();
    positions.put(block.partition(), after);
  }

  private boolean isFull() {
    return !blocks.isEmpty()
        && (bytes >= MAX_BYTES
            || records > request.maxRecords()
            || clockMs.getAsLong() > deadlineMs);
  }

  private boolean isInSnapshot(int partition) {
    return positionIn(partition).offset() < positionIn(partition).snapshotEnd();
  }

  private boolean isAtEnd(int partition) {
    return positionIn(partition).offset() >= state.partition(partition).end();
  }

  private BooleanSupplier timeLimit() {
    return RecordRenderer.timeLimit(request.selection(), clockMs);
  }

  private ViewPosition positionIn(int partition) {
    return requireNonNull(positions.get(partition));
  }
}
