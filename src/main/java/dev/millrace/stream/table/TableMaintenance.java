package dev.millrace.stream.table;

import com.google.common.collect.Maps;
import dev.millrace.filter.IndexField;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.settings.TopicSetting;
import dev.millrace.stream.rows.PartitionProgress;
import dev.millrace.stream.rows.TableDraft;
import dev.millrace.stream.rows.TableIndex;
import dev.millrace.stream.rows.TableState;
import dev.millrace.stream.rows.TableSweeper;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * A table's work besides applying records: expiry, building indexes and trimming history. The
 * table's loop asks for the {@link #next} step, and a worker takes it, never both at once.
 */
final class TableMaintenance {
  /** Where each partition stood some time ago. What lies below that may go when its time is up. */
  private static final class Horizon {
    private final ToLongFunction<PartitionProgress> offsetOf;
    private @Nullable TableState marked;
    private @Nullable TableState passed;
    private long markedMs;

    Horizon(ToLongFunction<PartitionProgress> offsetOf) {
      this.offsetOf = offsetOf;
    }

    void tick(TableState state, long nowMs, long keepMs) {
      if (marked == null || nowMs - markedMs >= keepMs) {
        passed = marked;
        marked = state;
        markedMs = nowMs;
      }
    }

    long offsetIn(int partition) {
      return passed == null ? 0 : offsetOf.applyAsLong(passed.partition(partition));
    }
  }

  private final KeyTable table;
  private final TableSettings settings;
  private final Horizon expired = new Horizon(PartitionProgress::start);
  private final Horizon replaced = new Horizon(PartitionProgress::end);

  /** Log start offsets that the table has heard of, and not yet applied. */
  private final Map<Integer, Long> starts = new HashMap<>();

  private @Nullable Backfill backfill;

  TableMaintenance(KeyTable table, TableSettings settings) {
    this.table = table;
    this.settings = settings;
  }

  /** Returns whether the offset is news. */
  boolean onLogStart(TableState state, int partition, long offset) {
    boolean isNews = offset > state.partition(partition).start();
    if (isNews) {
      starts.merge(partition, offset, Math::max);
    }
    return isNews;
  }

  /** Whether records expired that the table has not read, which readers may have from elsewhere. */
  boolean hasMissedRecords(TableState state) {
    return starts.entrySet().stream()
        .anyMatch(
            start -> {
              PartitionProgress progress = state.partition(start.getKey());
              return start.getValue() > progress.end() && progress.end() > progress.oldestStart();
            });
  }

  /**
   * The next edit, if one is due.
   *
   * @param historyBytes the bound on the table's history
   */
  Optional<Consumer<TableDraft>> next(
      TableState state, Topic topic, long nowMs, long historyBytes) {
    expired.tick(state, nowMs, settings.historyMs());
    long tombstoneMs = Long.parseLong(topic.valueOf(TopicSetting.DELETE_RETENTION_MS));
    replaced.tick(state, nowMs, Math.max(settings.historyMs(), tombstoneMs));
    return applyLayout(state, topic)
        .or(() -> addIndex(state))
        .or(() -> trimToSize(state, topic, historyBytes))
        .or(() -> fillIndexes(state))
        .or(() -> trimByAge(state, topic));
  }

  private Optional<Consumer<TableDraft>> applyLayout(TableState state, Topic topic) {
    Map<Integer, Long> known = new HashMap<>(Maps.filterKeys(starts, topic::has));
    starts.keySet().removeAll(known.keySet());
    return known.isEmpty() && state.partitions().size() == topic.partitions().size()
        ? Optional.empty()
        : Optional.of(draft -> known.forEach(draft::expireBelow));
  }

  private Optional<Consumer<TableDraft>> addIndex(TableState state) {
    IndexUsage usage = table.indexUsage();
    Optional<IndexField> missing =
        table.wantedFields().stream().filter(field -> state.indexOn(field) == null).findFirst();
    if (missing.isEmpty() || !usage.isFull(state)) {
      return missing.map(field -> draft -> draft.addIndex(field));
    }
    Optional<TableIndex> victim = usage.victim(state);
    victim.ifPresent(usage::onDropped);
    return victim.map(index -> draft -> draft.dropIndex(index));
  }

  private Optional<Consumer<TableDraft>> fillIndexes(TableState state) {
    if (backfill == null || backfill.isDone()) {
      List<TableIndex> incomplete =
          state.header().indexes().stream().filter(index -> !index.isComplete()).toList();
      backfill = incomplete.isEmpty() ? null : new Backfill(incomplete, state);
    }
    return Optional.ofNullable(backfill);
  }

  private static Optional<Consumer<TableDraft>> trimToSize(
      TableState state, Topic topic, long historyBytes) {
    long excess = state.historyBytes() - historyBytes;
    if (excess <= 0) {
      return Optional.empty();
    }
    PartitionProgress largest =
        Collections.max(
            state.partitions(), Comparator.comparingLong(PartitionProgress::historyBytes));
    long keptBytes = Math.max(0, largest.historyBytes() - excess - historyBytes / 16);
    return Optional.of(
        draft ->
            new TableSweeper(draft, state.partitions().indexOf(largest))
                .trimHistory(largest.end(), keptBytes, dropsTombstones(topic)));
  }

  private Optional<Consumer<TableDraft>> trimByAge(TableState state, Topic topic) {
    for (int index = 0; index < state.partitions().size(); index++) {
      int partition = index;
      PartitionProgress progress = state.partition(partition);
      long expiredTo = expired.offsetIn(partition);
      long replacedTo = topic.settings().compacts() ? replaced.offsetIn(partition) : 0;
      if (progress.oldestStart() < expiredTo) {
        return Optional.of(draft -> new TableSweeper(draft, partition).dropExpired(expiredTo));
      }
      if (progress.historyBytes() > 0 && progress.trimmedTo() < replacedTo) {
        return Optional.of(
            draft ->
                new TableSweeper(draft, partition)
                    .trimHistory(replacedTo, 0, dropsTombstones(topic)));
      }
    }
    return Optional.empty();
  }

  /**
   * Where the log keeps a tombstone, so must the table: it can beat a record in another partition.
   */
  private static boolean dropsTombstones(Topic topic) {
    return topic.settings().compacts() && topic.increases().isEmpty();
  }

  /** Adds the rows that a table had at one state to new indexes. */
  private static final class Backfill implements Consumer<TableDraft> {
    private final List<TableIndex> indexes;
    private final TableState upTo;
    private int partition;
    private long offset;

    Backfill(List<TableIndex> indexes, TableState upTo) {
      this.indexes = indexes;
      this.upTo = upTo;
    }

    boolean isDone() {
      return partition == upTo.partitions().size();
    }

    @Override
    public void accept(TableDraft draft) {
      long end = upTo.partition(partition).end();
      offset = new TableSweeper(draft, partition).index(indexes, offset, end);
      if (offset == end) {
        offset = 0;
        partition++;
      }
      if (isDone()) {
        indexes.forEach(draft::completeIndex);
      }
    }
  }
}
