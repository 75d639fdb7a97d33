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
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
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

  // For the current block.
  private final Map<ByteBuffer, Optional<Row>> rivals = new HashMap<>();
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
    finder.prepare(table, this::positionIn);
  }

  /** Lets go of the rows that retention has removed. Returns the position's new start. */
  public long scanExpired(int partition, EffectSink sink, BooleanSupplier isOutOfTime) {
    ViewPosition at = positionIn(partition);
    long start = state.partition(partition).start();
    long read = state.hasSplitKeys() ? at.cut() : at.offset();
    long to = mayHoldMore ? start : Math.min(start, read);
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
    if (after != before && isHeld(after, row)) {
      sink.add(row.offset(), after.record(), Effect.RECORD);
      return;
    }
    // Another member may have missed that this partition's previous row was the one shown.
    boolean isShared = mayHoldMore || positions.size() < state.partitions().size();
    boolean mayHoldPrevious = isShared && isHeld(previous, row) && !isHeld(after, row);
    Row held = mayHoldPrevious ? previous : after != before && isHeld(before, row) ? before : null;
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
      if (wasNewest) {
        sink.add(row.offset(), rival.record(), Effect.RECORD);
      }
    } else if ((mayHoldMore || mayBeHeld) && row.record().isShownBy(filter)) {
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

  /** The newest record of the row's key in the other partitions, at the reader's cut. */
  private @Nullable Row rivalOf(Row row) {
    if (!state.hasSplitKeys()) {
      return null;
    }
    byte[] key = requireNonNull(row.key());
    return rivals
        .computeIfAbsent(ByteBuffer.wrap(key), unused -> findRival(key, row.partition()))
        .orElse(null);
  }

  private Optional<Row> findRival(byte[] key, int ownPartition) {
    Row newest = null;
    for (Head head : table.heads(key)) {
      ViewPosition at = positionIn(head.partition());
      Row row =
          head.partition() == ownPartition ? null : table.row(head.partition(), head.offset());
      while (row != null && row.offset() >= at.cut()) {
        row = table.row(head.partition(), row.previous());
      }
      if (row != null && row.offset() >= at.start()) {
        readBytes += row.size();
        newest = newestOf(row, newest);
      }
    }
    return Optional.ofNullable(newest);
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
