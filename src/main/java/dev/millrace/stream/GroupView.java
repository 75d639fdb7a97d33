package dev.millrace.stream;

import static java.util.Objects.requireNonNull;

import dev.millrace.group.api.GroupRequest.DescribeGroup;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import dev.millrace.stream.CommitNote.Restart;
import dev.millrace.stream.seek.ViewToken;
import dev.millrace.stream.view.ViewSources;
import io.vertx.core.Future;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * One member's part in a view that a group reads together. The rest of each partition's position is
 * stored with its committed offset, so whoever takes a partition over goes on exactly, in
 * mid-snapshot too. Use on the member's loop only.
 */
public final class GroupView {
  /** What to note with a partition's commits. */
  private static final class Held {
    final CommitNote atTakeover;
    final long firstOffset;

    /** The same for the partitions that were gained together. */
    final long takeover;

    Restart owed;

    /** The start that the member is known to have heard of. */
    long start;

    /** A newer start, which a commit above {@link #newStartAt} shows that it has heard of. */
    long newStart;

    long newStartAt;

    int leaderEpoch;

    /** Whether the member has turned out to need a reset, whatever it commits. */
    boolean isLost;

    Held(CommitNote atTakeover, long firstOffset, long takeover) {
      this.takeover = takeover;
      owed = atTakeover.owed();
      this.atTakeover = atTakeover;
      this.firstOffset = firstOffset;
      start = atTakeover.bounds().start();
      leaderEpoch = atTakeover.bounds().leaderEpoch();
      newStart = start;
    }

    CommitNote noteFor(long offset) {
      start = offset > newStartAt ? newStart : start;
      return new CommitNote(
          atTakeover.filter(),
          atTakeover.partitions(),
          new ViewToken.Bounds(start, atTakeover.bounds().snapshotEnd(), leaderEpoch),
          atTakeover.isShared(),
          isLost ? Restart.RESET : owed);
    }
  }

  private final ViewSources views;
  private final String group;
  private final UUID topicId;
  private final long filter;
  private final Map<Integer, Held> held = new HashMap<>();
  private long takeovers;

  GroupView(ViewSources views, String group, UUID topicId, long filter) {
    this.filter = filter;
    this.views = views;
    this.group = group;
    this.topicId = topicId;
  }

  /**
   * Waits for the topic's key table.
   *
   * @param kept the member's other partitions
   */
  public Future<TakeoverPlan> plan(Collection<Integer> gained, Collection<Integer> kept) {
    List<CommitNote> notes =
        kept.stream().map(partition -> requireNonNull(held.get(partition)).atTakeover).toList();
    return views
        .broker()
        .groups()
        .call(Principal.NODE, new DescribeGroup(group))
        .compose(
            described ->
                views
                    .currentState(topicId)
                    .map(table -> new TakeoverPlan(table, filter, described, gained, notes)));
  }

  /** From now on, the notes of the plan's partitions go on from it. */
  public void adopt(TakeoverPlan plan) {
    takeovers++;
    plan.reset().forEach(unused -> views.tables().meters().onReset());
    plan.entries()
        .forEach(
            (partition, entry) ->
                held.put(partition, new Held(entry.note(), entry.at().offset(), takeovers)));
  }

  /**
   * A commit past a restart shows that the member has heard of it, in all the partitions that it
   * covered. Returns the first offsets of the others, to be committed too: one without records
   * would else be restarted for each new owner.
   */
  public Map<Integer, Long> confirmRestarts(Map<Integer, Long> committed) {
    Map<Integer, Long> silent = new HashMap<>();
    committed.forEach(
        (partition, offset) -> {
          Held passed = held.get(partition);
          if (passed != null && passed.owed != Restart.NONE && offset > passed.firstOffset) {
            held.forEach(
                (other, known) -> {
                  if (known.takeover == passed.takeover && known.owed != Restart.NONE) {
                    known.owed = Restart.NONE;
                    silent.put(other, known.firstOffset);
                  }
                });
          }
        });
    silent.keySet().removeAll(committed.keySet());
    return silent;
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
}
