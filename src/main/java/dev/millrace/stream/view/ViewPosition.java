package dev.millrace.stream.view;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import dev.millrace.stream.rows.PartitionProgress;
import dev.millrace.stream.rows.TableState;
import dev.millrace.stream.seek.StartOffsets;
import dev.millrace.stream.seek.ViewToken;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * A view's place in one partition. The reader holds each key's newest record between {@code start}
 * and the {@link #cut}, if that record passes its filter and lies below {@code offset}.
 *
 * @param start the log start offset, as far as the reader has heard
 * @param offset the next offset to read
 * @param snapshotEnd below this it is sent only the records that were newest there
 * @param inexactEnd the records below this may have had their effect on the reader already, in an
 *     order across partitions that is not known. That is so after a group's last commit, and for a
 *     reader without a token.
 */
public record ViewPosition(long start, long offset, long snapshotEnd, long inexactEnd) {
  public ViewPosition {
    offset = Math.max(offset, start);
  }

  public ViewPosition(long start, long offset, long snapshotEnd) {
    this(start, offset, snapshotEnd, 0);
  }

  /** The beginning of a snapshot of all that the table has. */
  public static ViewPosition snapshotOf(PartitionProgress table) {
    return new ViewPosition(table.start(), table.start(), table.end());
  }

  public static SortedMap<Integer, ViewPosition> of(StartOffsets start) {
    SortedMap<Integer, ViewPosition> positions = new TreeMap<>();
    start
        .offsets()
        .forEach(
            (partition, offset) -> {
              ViewToken.Bounds bounds = requireNonNull(start.view()).of(partition);
              positions.put(
                  partition, new ViewPosition(bounds.start(), offset, bounds.snapshotEnd()));
            });
    return positions;
  }

  public static StartOffsets toStart(SortedMap<Integer, ViewPosition> positions, TableState table) {
    return new StartOffsets(
        new TreeMap<>(Maps.transformValues(positions, ViewPosition::offset)),
        new TreeMap<>(Maps.asMap(positions.keySet(), index -> table.partition(index).end())),
        tokenOf(positions));
  }

  private static ViewToken tokenOf(SortedMap<Integer, ViewPosition> positions) {
    return new ViewToken(
        0, Maps.transformValues(positions, at -> new ViewToken.Bounds(at.start, at.snapshotEnd)));
  }

  public static boolean canResume(
      Map<Integer, ViewPosition> positions, TableState table, boolean mayHoldMore) {
    boolean isNew = positions.values().stream().allMatch(at -> at.offset == at.start);
    return positions.entrySet().stream()
        .allMatch(
            each -> {
              ViewPosition at = each.getValue();
              // Rows that it has not been sent yet may still have hidden those of other partitions.
              boolean isUntouched = isNew || Math.max(at.cut(), at.inexactEnd) <= at.start;
              return at.canResumeIn(table.partition(each.getKey()), isUntouched && !mayHoldMore);
            });
  }

  /** The most retractions that the reader can be owed for what retention has removed. */
  public long expiredIn(PartitionProgress table) {
    return Math.max(0, Math.min(cut(), table.start()) - start);
  }

  /** The records below this offset decide which is each key's newest. */
  public long cut() {
    return Math.max(offset, snapshotEnd);
  }

  public ViewPosition at(long next) {
    return new ViewPosition(start, next, snapshotEnd, inexactEnd);
  }

  public ViewPosition startingAt(long newStart) {
    return new ViewPosition(newStart, offset, snapshotEnd, inexactEnd);
  }

  /**
   * Whether the table still knows all that the reader may hold.
   *
   * @param isUntouched whether no record of this partition has had any effect on it
   */
  public boolean canResumeIn(PartitionProgress table, boolean isUntouched) {
    return cut() <= table.end()
        && (isUntouched
            ? Math.max(cut(), table.start()) >= table.historyFrom()
            : cut() >= table.historyFrom() && start >= table.oldestStart());
  }
}
