package dev.millrace.stream.rows;

import java.util.List;
import java.util.function.Predicate;

/** The work that goes over a table's rows, a bounded slice in each call and each draft. */
public final class TableSweeper {
  private static final int SLICE_BYTES = 1 << 20;
  private static final int BYTES_PER_ROW = 256;

  private final TableDraft draft;
  private final TableSnapshot rows;
  private final int partition;
  private final PartitionProgress progress;
  private long sweptBytes;

  public TableSweeper(TableDraft draft, int partition) {
    this.draft = draft;
    this.partition = partition;
    rows = draft.snapshot();
    progress = draft.progress(partition);
  }

  /** Adds the rows from an offset on to new indexes. Returns where to go on. */
  public long index(List<TableIndex> indexes, long from, long to) {
    return sweep(
        from,
        to,
        row -> {
          draft.putPostings(indexes, row.record(), rows.row(partition, row.previous()));
          return true;
        });
  }

  /**
   * Forgets what the records below the offset replaced, oldest first, until the history is no
   * larger than {@code keptBytes}.
   *
   * @param dropsTombstones whether the log too forgets that a key was deleted
   */
  public void trimHistory(long to, long keptBytes, boolean dropsTombstones) {
    progress.trimmedTo =
        sweep(
            progress.trimmedTo,
            to,
            row -> {
              if (row.historyBytes() > 0) {
                progress.historyBytes -= row.historyBytes();
                trim(row, dropsTombstones);
              }
              return progress.historyBytes > keptBytes;
            });
  }

  /** Forgets the expired rows below the offset. */
  public void dropExpired(long to) {
    progress.oldestStart =
        sweep(
            progress.oldestStart,
            to,
            row -> {
              progress.historyBytes -= row.offset() < progress.trimmedTo ? 0 : row.historyBytes();
              drop(row);
              return true;
            });
  }

  private void trim(Row row, boolean dropsTombstones) {
    Row replaced = rows.row(partition, row.previous());
    if (replaced != null) {
      draft.dropRow(replaced, row.offset());
    }
    byte[] key = row.key();
    boolean isDropped =
        key == null
            || (dropsTombstones
                && row.record().isTombstone()
                && rows.heads(key).equals(List.of(row.asHead())));
    if (isDropped) {
      drop(row);
    }
    if (isDropped || replaced != null) {
      progress.historyFrom = Math.max(progress.historyFrom, row.offset() + 1);
    }
  }

  private void drop(Row row) {
    draft.dropRow(row, row.successor());
    byte[] key = row.key();
    if (key != null && row.successor() == Row.NO_SUCCESSOR) {
      List<Head> heads = rows.heads(key);
      draft.replaceHeads(
          key, heads, heads.stream().filter(head -> head.partition() != partition).toList());
    }
  }

  private long sweep(long from, long to, Predicate<Row> visitor) {
    return rows.scanRows(
        partition,
        from,
        to,
        row -> {
          sweptBytes += row.size() + BYTES_PER_ROW;
          return visitor.test(row) && sweptBytes < SLICE_BYTES;
        });
  }
}
