package dev.millrace.stream;

import static java.util.Objects.requireNonNull;

import dev.millrace.group.api.CommittedOffset;
import dev.millrace.group.api.GroupDescription;
import dev.millrace.group.api.GroupRequest.DescribeGroup;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import dev.millrace.stream.rows.PartitionProgress;
import dev.millrace.stream.rows.TableState;
import dev.millrace.stream.seek.StartOffsets;
import dev.millrace.stream.seek.ViewToken;
import dev.millrace.stream.view.ViewPosition;
import dev.millrace.stream.view.ViewSources;
import io.vertx.core.Future;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;

/**
 * One member's part in a view that a group reads together. The rest of each partition's position is
 * stored with its committed offset, so whoever takes a partition over goes on exactly, in
 * mid-snapshot too. Use on the member's loop only.
 */
public final class GroupView {
  /**
   * How a member begins in the partitions that it has gained.
   *
   * @param unstored offsets to commit before anything is sent
   * @param reset the partitions whose keys the group must forget
   * @param mustRejoin whether the reset has to cover the member's other partitions too. It cannot
   *     while commits for those may be on their way.
   */
  public record Takeover(
      StartOffsets start, Map<Integer, Long> unstored, List<Integer> reset, boolean mustRejoin) {}

  /** What to note with a partition's commits. */
  private static final class Held {
    final CommitNote atTakeover;
    final long firstOffset;

    /** The start that the member is known to have heard of. */
    long start;

    /** A newer start, which a commit above {@link #newStartAt} shows that it has heard of. */
    long newStart;

    long newStartAt;

    int leaderEpoch;

    /** Whether the member has turned out to need a reset, whatever it commits. */
    boolean isLost;

    Held(CommitNote atTakeover, long firstOffset) {
      this.atTakeover = atTakeover;
      this.firstOffset = firstOffset;
      start = atTakeover.bounds().start();
      leaderEpoch = atTakeover.bounds().leaderEpoch();
      newStart = start;
    }

    CommitNote noteFor(long offset) {
      start = offset > newStartAt ? newStart : start;
      boolean isResetOwed = isLost || (atTakeover.isResetOwed() && offset <= firstOffset);
      return new CommitNote(
          atTakeover.filter(),
          atTakeover.partitions(),
          new ViewToken.Bounds(start, atTakeover.bounds().snapshotEnd(), leaderEpoch),
          isResetOwed);
    }
  }

  private final ViewSources views;
  private final String group;
  private final UUID topicId;
  private final long filter;
  private final Map<Integer, Held> held = new HashMap<>();

  GroupView(ViewSources views, String group, UUID topicId, long filter) {
    this.filter = filter;
    this.views = views;
    this.group = group;
    this.topicId = topicId;
  }

  /**
   * Waits for the topic's key table.
   *
   * @param reading how many other partitions the member has
   */
  public Future<Takeover> takeOver(Collection<Integer> partitions, int reading) {
    if (partitions.isEmpty()) {
      var nothing = new StartOffsets(new TreeMap<>(), new TreeMap<>(), ViewToken.UNKNOWN);
      return Future.succeededFuture(new Takeover(nothing, Map.of(), List.of(), false));
    }
    return views
        .broker()
        .groups()
        .call(Principal.NODE, new DescribeGroup(group))
        .map(GroupDescription::offsets)
        .compose(
            committed ->
                views
                    .currentState(topicId)
                    .map(table -> takeOver(partitions, reading, committed, table)));
  }

  /** Ends a member that needs a reset, which is sent only with an assignment. */
  public static BrokerException rejoinError() {
    return new BrokerException(
        ErrorCode.OFFSET_NOT_AVAILABLE,
        "This member has fallen behind what the node remembers; subscribe again");
  }

  /** The metadata to store with these offsets. */
  public Map<Integer, String> notesFor(Map<Integer, Long> offsets) {
    Map<Integer, String> notes = new HashMap<>();
    offsets.forEach(
        (partition, offset) -> {
          Held known = held.get(partition);
          if (known != null) {
            notes.put(partition, known.noteFor(offset).toString());
          }
        });
    return notes;
  }

  /** As {@link SubscriptionSink#onViewToken}. */
  public void onViewToken(int partition, long next, ViewToken token) {
    Held known = requireNonNull(held.get(partition));
    known.leaderEpoch = token.of(partition).leaderEpoch();
    if (known.newStart != token.of(partition).start()) {
      known.newStart = token.of(partition).start();
      known.newStartAt = next;
    }
  }

  /** From now on, every note says that a reset is owed. */
  public void onLost() {
    held.values().forEach(known -> known.isLost = true);
  }

  private Takeover takeOver(
      Collection<Integer> partitions, int reading, List<CommittedOffset> all, TableState table) {
    int count = table.partitions().size();
    Map<Integer, CommittedOffset> committed = new HashMap<>();
    int countAtSnapshot = count;
    for (CommittedOffset each : all) {
      if (each.partition().topicId().equals(topicId)) {
        committed.put(each.partition().index(), each);
        countAtSnapshot =
            Math.min(countAtSnapshot, CommitNote.parse(each.metadata(), count).partitions());
      }
    }
    SortedMap<Integer, ViewPosition> positions = new TreeMap<>();
    Map<Integer, Long> unstored = new HashMap<>();
    Map<Integer, Integer> epochs = new HashMap<>();
    SortedSet<Integer> reset = new TreeSet<>();
    for (int partition : partitions) {
      PartitionProgress progress = table.partition(partition);
      CommittedOffset stored = committed.get(partition);
      CommitNote note = stored == null ? null : CommitNote.parse(stored.metadata(), count);
      ViewPosition at = ViewPosition.snapshotOf(progress);
      if (stored != null && note != null) {
        at = new ViewPosition(note.bounds().start(), stored.offset(), note.bounds().snapshotEnd());
        epochs.put(partition, note.bounds().leaderEpoch());
      } else if (partition >= countAtSnapshot) {
        // Its records came after the group's snapshot, and may replace what that showed.
        at = new ViewPosition(progress.start(), 0, 0);
      }
      if ((note != null && note.requiresReset(filter)) || !at.canResumeIn(progress, false)) {
        reset.add(partition);
      } else if (stored == null) {
        unstored.put(partition, at.offset());
      }
      positions.put(partition, at);
    }
    // What one partition has lost may have replaced, or hidden, the keys of another.
    boolean resetsAll = !reset.isEmpty() && (table.hasSplitKeys() || !table.increases().isEmpty());
    reset.addAll(resetsAll ? partitions : List.of());
    for (int partition : reset) {
      views.tables().meters().onReset();
      ViewPosition fresh = ViewPosition.snapshotOf(table.partition(partition));
      positions.put(partition, fresh);
      unstored.put(partition, fresh.offset());
      epochs.remove(partition);
    }
    Map<Integer, ViewToken.Bounds> allBounds = new HashMap<>();
    for (Map.Entry<Integer, ViewPosition> each : positions.entrySet()) {
      ViewPosition at = each.getValue();
      var bounds =
          new ViewToken.Bounds(
              at.start(), at.snapshotEnd(), epochs.getOrDefault(each.getKey(), -1));
      allBounds.put(each.getKey(), bounds);
      var note = new CommitNote(filter, countAtSnapshot, bounds, reset.contains(each.getKey()));
      held.put(each.getKey(), new Held(note, at.offset()));
    }
    boolean mustRejoin = resetsAll && reading > 0 && reading + partitions.size() == count;
    return new Takeover(
        ViewPosition.toStart(positions, table).withView(new ViewToken(0, allBounds)),
        unstored,
        List.copyOf(reset),
        mustRejoin);
  }
}
