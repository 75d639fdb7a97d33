package dev.millrace.stream;

import com.google.common.collect.Maps;
import dev.millrace.group.api.CommittedOffset;
import dev.millrace.group.api.GroupDescription;
import dev.millrace.stream.CommitNote.Restart;
import dev.millrace.stream.rows.PartitionProgress;
import dev.millrace.stream.rows.TableState;
import dev.millrace.stream.seek.StartOffsets;
import dev.millrace.stream.seek.ViewToken;
import dev.millrace.stream.view.ViewPosition;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * Where a member of a group's view begins in the partitions that it has gained, given the group's
 * commits and the key table.
 *
 * <p>Members are not ordered against each other. So while any key is in several partitions, one
 * member reads them all, and what several members have read until then is reset.
 */
public final class TakeoverPlan {
  /** One partition's beginning, and the note that goes with it. */
  record Entry(ViewPosition at, CommitNote note, boolean isStored) {}

  private final TableState table;
  private final long filter;
  private final boolean isReading;
  private final boolean holdsAll;
  private final boolean isShared;
  private final Map<Integer, CommittedOffset> committed = new HashMap<>();
  private final SortedMap<Integer, Entry> entries = new TreeMap<>();
  private final int countAtSnapshot;

  /** Whether the table has dropped expired rows, which may have hidden other partitions' keys. */
  private boolean mayHaveHadSplitKeys;

  private boolean wasShared;
  private final boolean restartsAll;

  /**
   * @param kept the notes of the member's other partitions
   */
  TakeoverPlan(
      TableState table,
      long filter,
      GroupDescription group,
      Collection<Integer> gained,
      Collection<CommitNote> kept) {
    this.table = table;
    this.filter = filter;
    int count = table.partitions().size();
    isReading = !kept.isEmpty();
    holdsAll = kept.size() + gained.size() >= count;
    isShared = !holdsAll && group.members().size() > 1;
    group.offsets().stream()
        .filter(each -> each.partition().topicId().equals(table.topicId()))
        .forEach(each -> committed.put(each.partition().index(), each));
    countAtSnapshot =
        committed.values().stream()
            .mapToInt(each -> CommitNote.parse(each.metadata(), count).partitions())
            .reduce(count, Math::min);
    wasShared = kept.stream().anyMatch(CommitNote::isShared);
    gained.forEach(partition -> entries.put(partition, plan(partition)));

    Restart ofAll =
        wasShared && table.hasSplitKeys()
            ? Restart.RESET
            : entries.values().stream()
                .map(entry -> entry.note.owed())
                .max(Comparator.naturalOrder())
                .orElse(Restart.NONE);
    // What one partition has lost may have replaced, or hidden, the keys of another.
    restartsAll = ofAll != Restart.NONE && needsAllPartitions();
    if (restartsAll) {
      entries.replaceAll((partition, old) -> restart(partition, ofAll));
    }
  }

  /** Whether the group must give all partitions to one member. */
  public boolean needsAllPartitions() {
    return table.hasSplitKeys() || mayHaveHadSplitKeys;
  }

  /** Whether this member must begin nothing, until it has all partitions or none. */
  public boolean mustWait() {
    return needsAllPartitions() && !holdsAll;
  }

  /** Whether one member needs all partitions only for this reset. */
  public boolean mayDivideAfterwards() {
    return restartsAll && !table.hasSplitKeys();
  }

  /**
   * Whether a reset has to cover the member's other partitions too. It cannot while commits for
   * those may be on their way.
   */
  public boolean mustRejoin() {
    return restartsAll && isReading;
  }

  public StartOffsets start() {
    return ViewPosition.toStart(Maps.transformValues(entries, Entry::at), table)
        .withView(new ViewToken(0, Maps.transformValues(entries, entry -> entry.note.bounds())));
  }

  /** The offsets to commit before anything is sent. */
  public Map<Integer, Long> unstored() {
    return Map.copyOf(
        Maps.transformValues(
            Maps.filterValues(entries, entry -> !entry.isStored), entry -> entry.at.offset()));
  }

  /** The partitions in which the group cannot go on, and must forget its keys. */
  public List<Integer> reset() {
    return owing(Restart.RESET);
  }

  /** The partitions in which the group has no offset, and must forget its keys if it has any. */
  public List<Integer> fresh() {
    return owing(Restart.FRESH);
  }

  Map<Integer, Entry> entries() {
    return entries;
  }

  private List<Integer> owing(Restart restart) {
    return List.copyOf(Maps.filterValues(entries, entry -> entry.note.owed() == restart).keySet());
  }

  private Entry plan(int partition) {
    PartitionProgress progress = table.partition(partition);
    CommittedOffset stored = committed.get(partition);
    if (stored == null) {
      // An added partition's records came after the group's snapshot, and may replace its keys.
      return partition < countAtSnapshot
          ? restart(partition, Restart.FRESH)
          : resume(partition, new ViewPosition(0, 0, 0), -1, false);
    }
    CommitNote note = CommitNote.parse(stored.metadata(), countAtSnapshot);
    Restart restart = note.restartFor(filter);
    if (restart != Restart.NONE) {
      return restart(partition, restart);
    }
    ViewToken.Bounds bounds = note.bounds();
    wasShared |= note.isShared();
    mayHaveHadSplitKeys |=
        note.filter() != 0 && !note.isShared() && bounds.start() < progress.oldestStart();
    return resume(
        partition,
        new ViewPosition(bounds.start(), stored.offset(), bounds.snapshotEnd()),
        bounds.leaderEpoch(),
        note.isShared() == isShared);
  }

  private Entry resume(int partition, ViewPosition at, int leaderEpoch, boolean isStored) {
    return at.canResumeIn(table.partition(partition), false)
        ? new Entry(at, noteOf(at, leaderEpoch, Restart.NONE), isStored)
        : restart(partition, Restart.RESET);
  }

  private Entry restart(int partition, Restart why) {
    ViewPosition at = ViewPosition.snapshotOf(table.partition(partition));
    return new Entry(at, noteOf(at, -1, why), false);
  }

  private CommitNote noteOf(ViewPosition at, int leaderEpoch, Restart owed) {
    var bounds = new ViewToken.Bounds(at.start(), at.snapshotEnd(), leaderEpoch);
    return new CommitNote(filter, countAtSnapshot, bounds, isShared, owed);
  }
}
