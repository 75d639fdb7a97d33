package dev.millrace.stream.view;

import static java.util.Objects.requireNonNull;

import dev.millrace.filter.Filter;
import dev.millrace.stream.render.Change;
import dev.millrace.stream.render.DecodedRecord;
import dev.millrace.stream.render.Effect;
import dev.millrace.stream.render.EffectSink;
import dev.millrace.stream.rows.Head;
import dev.millrace.stream.rows.PartitionProgress;
import dev.millrace.stream.rows.Row;
import dev.millrace.stream.rows.TableSnapshot;
import dev.millrace.stream.rows.TableState;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Works out what one view is to be sent next from a snapshot of its table. Each call covers a
 * bounded block of one partition, from the reader's position; the caller then moves that position.
 * First come the rows that have expired, then the snapshot, and then the changes.
 *
 * <p>A key in one partition needs only its row and the one that it replaced. For a split key, the
 * newest record is judged at the reader's own cut in each partition, so the result does not depend
 * on the order in which this node happened to read them.
 */
public final class ViewScanner {
  private static final int BLOCK_BYTES = 48 << 10;

  /** A block also ends after this much was read, however little of it is sent. */
  private static final int MAX_READ_BYTES = 1 << 20;

  private static final int BYTES_PER_ROW = 64;

  private final TableSnapshot table;
  private final TableState state;
  private final @Nullable Filter filter;
  private final RowFinder finder;
  private final Map<Integer, ViewPosition> positions;
  private final boolean mayHoldMore;
  private final boolean isInexactWithSplitKeys;

  // For the current block.
  private final Map<ByteBuffer, List<Row>> rivals = new HashMap<>();
  private long sentBytes;
  private long readBytes;

  /**
   * @param positions the reader's partitions. Others, which a group's other members read, count as
   *     read to the table's end.
   * @param mayHoldMore whether the reader may have been sent records past its offsets
   */
  public ViewScanner(
      TableSnapshot table,
      @Nullable Filter filter,
      RowFinder finder,
      Map<Integer, ViewPosition> positions,
      boolean mayHoldMore) {
    this.table = table;
    this.filter = filter;
    this.finder = finder;
    this.positions = positions;
    this.mayHoldMore = mayHoldMore;
    state = table.state();
    isInexactWithSplitKeys =
        state.hasSplitKeys()
            && positions.values().stream().anyMatch(at -> at.offset() < at.inexactEnd());
    finder.prepare(table, this::positionIn);
  }

  /** Lets go of the rows that retention has removed. Returns the position's new start. */
  public long scanExpired(int partition, EffectSink sink, BooleanSupplier isOutOfTime) {
    ViewPosition at = positionIn(partition);
    long start = state.partition(partition).start();
    long read = state.hasSplitKeys() ? at.cut() : at.offset();
    long to = mayHoldUnread() ? start : Math.min(start, read);
    EffectSink counted = counting(sink);
    long next =
        scan(partition, at.start(), to, false, isOutOfTime, row -> expire(row, at, counted));
    return next == to ? start : next;
  }

  /**
   * Sends the rows that were newest at the snapshot's end. Returns the position's new offset.
   *
   * @param onSent gets each of those rows too
   */
  public long scanSnapshot(
      int partition, EffectSink sink, Consumer<Row> onSent, BooleanSupplier isOutOfTime) {
    ViewPosition at = positionIn(partition);
    EffectSink counted = counting(sink);
    return scan(
        partition,
        at.offset(),
        at.snapshotEnd(),
        true,
        isOutOfTime,
        row -> {
          if (row.successor() < at.snapshotEnd()
              || row.key() == null
              || row.record().isTombstone()) {
            return;
          }
          Filter.Result result = row.record().test(filter);
          if (result == Filter.Result.NO_MATCH || newestOf(row, rivalOf(row)) != row) {
            return;
          }
          if (result == Filter.Result.MATCH) {
            counted.add(row.offset(), row.record(), Effect.RECORD);
            onSent.accept(row);
          } else {
            counted.addUnevaluated(row.offset());
          }
        });
  }

  /** Sends the effect of each record after the snapshot. Returns the position's new offset. */
  public long scanChanges(int partition, EffectSink sink, BooleanSupplier isOutOfTime) {
    ViewPosition at = positionIn(partition);
    long end = state.partition(partition).end();
    EffectSink counted = counting(sink);
    return scan(partition, at.offset(), end, false, isOutOfTime, row -> change(row, at, counted));
  }

  private void change(Row row, ViewPosition at, EffectSink sink) {
    if (row.key() == null) {
      Change.append(row.record()).applyTo(filter, sink);
      return;
    }
    Row rival = rivalOf(row);
    if (rival == null && row.record().isShownBy(filter)) {
      sink.add(row.offset(), row.record(), Effect.RECORD);
      return;
    }
    Row previous = row.previous() < at.start() ? null : table.row(row.partition(), row.previous());
    Row before = newestOf(previous, rival);
    Row after = requireNonNull(newestOf(row, rival));
    // Another order of the partitions may have left the reader with any of the key's heads.
    boolean isInexact = rival != null && row.offset() < at.inexactEnd();
    if ((isInexact || after != before) && isHeld(after, row)) {
      sink.add(row.offset(), after.record(), Effect.RECORD);
      return;
    }
    // Another member may have missed that this partition's previous row was the one shown.
    boolean isShared = mayHoldMore || positions.size() < state.partitions().size();
    boolean mayHoldPrevious = isShared && isHeld(previous, row) && !isHeld(after, row);
    // A member may have been sent more of the snapshot than it committed.
    boolean mayHoldBefore = mayHoldMore ? anyShown(Stream.of(before)) != null : isHeld(before, row);
    Row held = mayHoldPrevious ? previous : after != before && mayHoldBefore ? before : null;
    if (isInexact && held == null) {
      held = anyShown(Stream.concat(Stream.of(previous, row), rivalsOf(row).stream()));
    }
    if (after == row) {
      Change.update(row.record(), held == null ? null : held.record()).applyTo(filter, sink);
    } else if (held != null) {
      sink.add(row.offset(), row.record(), Effect.RETRACTION);
    }
  }

  private void expire(Row row, ViewPosition at, EffectSink sink) {
    if (row.successor() < at.cut() || row.key() == null) {
      return;
    }
    Row rival = rivalOf(row);
    boolean wasNewest = newestOf(row, rival) == row;
    // A reader that has lost its last token may have heard that the rival expired, and hold this
    // row.
    boolean mayBeHeld =
        row.offset() < at.offset()
            && (wasNewest
                || (rival != null && rival.offset() < state.partition(rival.partition()).start()));
    if (rival != null && isHeld(rival, row)) {
      if (wasNewest || isInexactWithSplitKeys) {
        sink.add(row.offset(), rival.record(), Effect.RECORD);
      }
    } else if ((mayHoldUnread() || mayBeHeld)
        && (row.record().isShownBy(filter)
            || (isInexactWithSplitKeys && anyShown(rivalsOf(row).stream()) != null))) {
      sink.add(row.offset(), row.record(), Effect.RETRACTION);
    }
  }

  /** Whether the reader, at the row {@code current}, holds a row that is its key's newest. */
  private boolean isHeld(@Nullable Row row, Row current) {
    return row != null
        && (row.partition() == current.partition()
            || row.offset() < positionIn(row.partition()).offset())
        && row.record().isShownBy(filter);
  }

  private @Nullable Row anyShown(Stream<@Nullable Row> rows) {
    return rows.filter(row -> row != null && row.record().isShownBy(filter)).findAny().orElse(null);
  }

  /** Whether records past the reader's offsets may have decided what it holds. */
  private boolean mayHoldUnread() {
    return mayHoldMore || isInexactWithSplitKeys;
  }

  /** The newest record of the row's key in the other partitions, at the reader's cut. */
  private @Nullable Row rivalOf(Row row) {
    Row newest = null;
    for (Row rival : rivalsOf(row)) {
      newest = newestOf(rival, newest);
    }
    return newest;
  }

  /** The same for each of those partitions. */
  private List<Row> rivalsOf(Row row) {
    if (!state.hasSplitKeys()) {
      return List.of();
    }
    byte[] key = requireNonNull(row.key());
    return rivals.computeIfAbsent(ByteBuffer.wrap(key), unused -> findRivals(key, row.partition()));
  }

  private List<Row> findRivals(byte[] key, int ownPartition) {
    List<Row> found = new ArrayList<>();
    for (Head head : table.heads(key)) {
      ViewPosition at = positionIn(head.partition());
      Row row =
          head.partition() == ownPartition ? null : table.row(head.partition(), head.offset());
      while (row != null && row.offset() >= at.cut()) {
        row = table.row(head.partition(), row.previous());
      }
      if (row != null && row.offset() >= at.start()) {
        readBytes += row.size();
        found.add(row);
      }
    }
    return found;
  }

  private @Nullable Row newestOf(@Nullable Row row, @Nullable Row rival) {
    return rival == null || (row != null && state.beats(row.asHead(), rival.asHead()))
        ? row
        : rival;
  }

  private ViewPosition positionIn(int partition) {
    ViewPosition own = positions.get(partition);
    PartitionProgress progress = state.partition(partition);
    return own != null ? own : ViewPosition.snapshotOf(progress).at(progress.end());
  }

  private long scan(
      int partition,
      long from,
      long to,
      boolean isSnapshot,
      BooleanSupplier isOutOfTime,
      Consumer<Row> visitor) {
    rivals.clear();
    sentBytes = 0;
    readBytes = 0;
    return finder.scan(
        table,
        partition,
        from,
        to,
        isSnapshot,
        row -> {
          readBytes += row.size() + BYTES_PER_ROW;
          visitor.accept(row);
          return sentBytes < BLOCK_BYTES
              && readBytes < MAX_READ_BYTES
              && !isOutOfTime.getAsBoolean();
        });
  }

  private EffectSink counting(EffectSink sink) {
    return new EffectSink() {
      @Override
      public void add(long position, DecodedRecord record, Effect effect) {
        sentBytes += record.bytes();
        sink.add(position, record, effect);
      }

      @Override
      public void addUnevaluated(long position) {
        sink.addUnevaluated(position);
      }
    };
  }
}
