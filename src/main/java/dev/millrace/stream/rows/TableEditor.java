package dev.millrace.stream.rows;

import static java.util.Objects.requireNonNull;

import dev.millrace.stream.render.Change;
import dev.millrace.stream.render.DecodedRecord;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Applies one partition's next records to a draft. */
public final class TableEditor {
  private final TableDraft draft;
  private final TableSnapshot rows;
  private final int partition;
  private final PartitionProgress progress;
  private final boolean keepsHistory;

  /**
   * @param keepsHistory if not, a replaced row is dropped at once. That is only for a partition
   *     that has no history yet.
   */
  public TableEditor(TableDraft draft, int partition, boolean keepsHistory) {
    this.draft = draft;
    this.partition = partition;
    this.keepsHistory = keepsHistory;
    rows = draft.snapshot();
    progress = draft.progress(partition);
  }

  /**
   * Compaction has removed records from the range that is being read. Whatever replaced them lies
   * below the log's end, so nothing is known for sure of what records before there replaced.
   */
  public void onGap(long lastStableOffset) {
    progress.historyFrom = Math.max(progress.historyFrom, lastStableOffset);
  }

  /** All records below {@code end} have been applied. */
  public void advanceTo(long end, int leaderEpoch, int checksum) {
    progress.end = end;
    progress.checksum = checksum;
    progress.leaderEpoch = leaderEpoch;
  }

  /** Applies the record, and tells the listener, if there is one, what it changed. */
  public void apply(DecodedRecord record, @Nullable Consumer<Change> listener) {
    byte[] key = record.message().key();
    if (key == null) {
      applyKeyless(record);
      if (listener != null) {
        listener.accept(Change.append(record));
      }
      return;
    }
    List<Head> before = rows.heads(key);
    List<Head> after = new ArrayList<>(before.size() + 1);
    Head previous = null;
    for (Head head : before) {
      if (head.partition() == partition) {
        previous = head;
      } else {
        after.add(head);
      }
    }
    boolean needsRow = listener != null || !keepsHistory || draft.hasIndexes();
    Row replaced = previous != null && needsRow ? rows.row(partition, previous.offset()) : null;
    int rowBytes = put(record, previous, replaced);
    var newest = new Head(partition, record.offset(), record.message().timestamp(), rowBytes);
    after.add(newest);
    draft.replaceHeads(key, before, after);
    if (listener != null) {
      listener.accept(changeOf(record, replaced, before, after));
    }
  }

  private void applyKeyless(DecodedRecord record) {
    if (keepsHistory) {
      put(record, null, null);
    } else {
      forgetHistoryThrough(record);
    }
  }

  /** Returns the row's size. */
  private int put(DecodedRecord record, @Nullable Head previous, @Nullable Row replaced) {
    byte[] stored;
    if (previous != null && keepsHistory) {
      stored = Row.encode(record.message(), previous.offset(), previous.rowBytes());
      draft.putSuccessor(previous, record.offset());
    } else {
      stored = Row.encode(record.message(), Row.NO_PREVIOUS, 0);
    }
    if (replaced != null && !keepsHistory) {
      progress.historyBytes -= replaced.offset() < progress.trimmedTo ? 0 : replaced.historyBytes();
      draft.dropRow(replaced, Row.NO_SUCCESSOR);
      forgetHistoryThrough(record);
    }
    draft.putRow(record, stored, keepsHistory ? replaced : null);
    progress.historyBytes += Row.historyBytesOf(stored);
    return stored.length;
  }

  private void forgetHistoryThrough(DecodedRecord record) {
    progress.historyFrom = Math.max(progress.historyFrom, record.offset() + 1);
  }

  private Change changeOf(
      DecodedRecord record, @Nullable Row replaced, List<Head> before, List<Head> after) {
    if (after.size() == 1 || isWonHereAtAnyCut(before)) {
      boolean isHeld = replaced != null && replaced.offset() >= progress.start;
      return Change.update(record, isHeld ? requireNonNull(replaced).record() : null);
    }
    List<DecodedRecord> rivals = new ArrayList<>();
    for (Head head : before) {
      Row row =
          head.partition() == partition ? replaced : rows.row(head.partition(), head.offset());
      rivals.add(requireNonNull(row).record());
    }
    return new Change(Change.Kind.SPLIT, record, rivals);
  }

  /**
   * Only a later generation wins however far a reader has come in the other partitions. A timestamp
   * does not: a reader that resumes may be at an earlier record there, with a later one.
   */
  private boolean isWonHereAtAnyCut(List<Head> heads) {
    TableState state = rows.state();
    Head winner = state.winnerOf(heads);
    return winner != null
        && winner.partition() == partition
        && heads.stream()
            .allMatch(
                head ->
                    head.equals(winner) || state.generationOf(head) < state.generationOf(winner));
  }
}
