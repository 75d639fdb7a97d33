package dev.millrace.stream;

import static java.util.Objects.requireNonNull;

import dev.millrace.bus.Loop;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.access.Operation;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Principal;
import dev.millrace.security.Authorizer;
import dev.millrace.security.Resource;
import dev.millrace.stream.live.LiveReader;
import dev.millrace.stream.render.RenderedRecords;
import dev.millrace.stream.render.Selection;
import dev.millrace.stream.seek.StartOffsets;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One subscriber's reading of one topic: a cursor for each partition, and the credit that they
 * share. A cursor is either live, following a {@link LiveFeed}, or left to a {@link CatchUp}. From
 * both it takes only the records that continue at its own offset, so switching between the two can
 * neither skip nor repeat a record. Use on its loop only.
 */
public final class Subscription {
  /** Credit that is never used up. */
  public static final long UNLIMITED = Long.MAX_VALUE;

  /** Which partitions a subscription reads, and for how long. */
  public enum Scope {
    /** The assigned partitions, up to their ends. */
    UNTIL_END,
    /** The partitions that a group assigns, live. */
    ASSIGNED_PARTITIONS,
    /** The assigned partitions and any that the topic gains, live. */
    WHOLE_TOPIC
  }

  private final SubscriptionContext context;
  private Principal principal;
  private final Topic topic;
  private final Selection selection;
  private final Scope scope;
  private final SubscriptionSink sink;
  private final Consumer<Subscription> onClosed;
  private final ProgressReporter progress;
  private final LiveReader liveReader;
  private final Map<Integer, PartitionCursor> cursors = new HashMap<>();

  /** Chosen by the first assignment. */
  private @Nullable CatchUp catchUp;

  private long credit;
  private boolean isClosed;

  Subscription(
      SubscriptionContext context,
      Principal principal,
      Topic topic,
      Selection selection,
      Scope scope,
      long credit,
      SubscriptionSink sink,
      Consumer<Subscription> onClosed) {
    this.context = context;
    this.principal = principal;
    this.topic = topic;
    this.selection = selection;
    this.scope = scope;
    this.credit = credit;
    this.onClosed = onClosed;
    Loop loop = context.broker().loop();
    liveReader = new LiveReader(selection);
    this.sink =
        new ThrottledSink(sink, principal, context.broker().quotas().reads(), loop, this::resume);
    progress = new ProgressReporter(loop, this.sink, cursors.values());
  }

  /**
   * Starts reading partitions that are not yet assigned. Either all assignments are of a view, or
   * none is. Never calls the sink directly.
   */
  public void assign(StartOffsets start) {
    if (isClosed || start.offsets().isEmpty()) {
      return;
    }
    if (catchUp == null) {
      catchUp =
          start.view() == null
              ? new LogCatchUp(this, context)
              : new ViewCatchUp(this, context, topic.id());
    }
    addCursors(start);
    context.broker().loop().endOfTurn(this::applyMetadata);
  }

  /** No more records come from these partitions. */
  public void unassign(Collection<Integer> partitions) {
    for (Integer partition : partitions) {
      PartitionCursor cursor = cursors.remove(partition);
      if (cursor != null) {
        cursor.unfollow();
        catchUp().remove(cursor);
      }
    }
  }

  /** The assigned partitions, each with the next offset as last reported to the sink. */
  public SortedMap<Integer, Long> offsets() {
    SortedMap<Integer, Long> offsets = new TreeMap<>();
    cursors.forEach((partition, cursor) -> offsets.put(partition, cursor.reportedOffset()));
    return offsets;
  }

  public void addCredit(long records) {
    credit = records > UNLIMITED - credit ? UNLIMITED : credit + records;
    if (catchUp != null) {
      catchUp.onCredit();
    }
    resume();
  }

  /** Continues catching up, if the sink has room. */
  public void resume() {
    progress.resume();
    if (catchUp != null && !isClosed) {
      catchUp.resume();
    }
  }

  public void close() {
    if (!isClosed) {
      isClosed = true;
      unassign(List.copyOf(cursors.keySet()));
      if (catchUp != null) {
        catchUp.close();
      }
      onClosed.accept(this);
    }
  }

  /**
   * Goes on under the same user's new credential, so that its groups count, and not a revocation of
   * the old one. Fails if that may not read the topic. The caller compares the tokens' filters.
   */
  public void renew(Principal renewed) {
    principal = renewed;
    if (!isClosed) {
      applyMetadata();
    }
  }

  /** Fails if the topic is deleted or may no longer be read, and takes on its new partitions. */
  void applyMetadata() {
    Authorizer authorizer = context.broker().authorizer();
    Topic current = context.broker().topics().metadata(principal).find(topic.id());
    Resource resource = Resource.topic(topic.name());
    if (!authorizer.isAllowed(principal, Operation.READ, resource)) {
      fail(authorizer.authorizationError(principal, Operation.READ, resource));
    } else if (current == null) {
      fail(
          new BrokerException(
              ErrorCode.UNKNOWN_TOPIC_ID, "Topic " + topic.name() + " was deleted"));
    } else {
      // Without cursors, the subscription still waits for its start offsets.
      if (scope == Scope.WHOLE_TOPIC && !cursors.isEmpty() && current.has(cursors.size())) {
        var added = new StartOffsets(new TreeMap<>(), new TreeMap<>(), null);
        IntStream.range(cursors.size(), current.partitions().size())
            .forEach(index -> added.offsets().put(index, 0L));
        addCursors(added);
      }
      resume();
    }
  }

  /** Returns how many messages that took. */
  int sweepPositions() {
    return progress.sweep();
  }

  void fail(Throwable cause) {
    if (!isClosed) {
      close();
      sink.onEnded(cause);
    }
  }

  void onLiveRecords(PartitionCursor cursor, RenderedRecords rendered) {
    if (!deliver(cursor, rendered, false)) {
      cursor.unfollow();
      catchUp().onFellBehind(cursor);
    }
  }

  void onDetached(PartitionCursor cursor) {
    catchUp().onDetached(cursor);
  }

  /** Delivers what a catch-up has read. Returns whether the reader took all. */
  boolean deliverCaughtUp(PartitionCursor cursor, RenderedRecords rendered) {
    boolean isWhole = deliver(cursor, rendered, true);
    if (isAssigned(cursor)) {
      progress.report(cursor, false);
    }
    return isWhole;
  }

  /** How many of these records credit and room allow. They are charged. */
  int takeRoom(int records) {
    int count = (int) Math.min(records, credit);
    count = count == 0 ? 0 : Math.min(count, sink.room());
    credit -= credit == UNLIMITED ? 0 : count;
    return count;
  }

  boolean isAssigned(PartitionCursor cursor) {
    return cursors.get(cursor.index()) == cursor;
  }

  PartitionCursor cursor(int partition) {
    return requireNonNull(cursors.get(partition));
  }

  List<PartitionCursor> cursors() {
    return List.copyOf(cursors.values());
  }

  Principal principal() {
    return principal;
  }

  Selection selection() {
    return selection;
  }

  Scope scope() {
    return scope;
  }

  long credit() {
    return credit;
  }

  SubscriptionSink sink() {
    return sink;
  }

  ProgressReporter progress() {
    return progress;
  }

  LiveReader liveReader() {
    return liveReader;
  }

  private void addCursors(StartOffsets start) {
    List<PartitionCursor> added = new ArrayList<>();
    start
        .offsets()
        .forEach(
            (index, offset) ->
                added.add(new PartitionCursor(this, new PartitionId(topic.id(), index), offset)));
    added.forEach(cursor -> cursors.put(cursor.index(), cursor));
    catchUp().add(added, start);
  }

  /** Delivers what credit and room allow, and stops the cursor at the first record left over. */
  private boolean deliver(PartitionCursor cursor, RenderedRecords rendered, boolean isCatchingUp) {
    long from = cursor.offset();
    if (rendered.next() <= from) {
      return true;
    }
    int first = rendered.indexOf(from);
    int count = takeRoom(rendered.count() - first);
    cursor.advanceTo(rendered, first + count);
    progress.addUnevaluated(rendered.countUnevaluated(from, cursor.offset()));
    if (count > 0) {
      if (isCatchingUp) {
        progress.reportUnevaluated(cursor);
      }
      cursor.markReported();
      sink.onRecords(cursor.index(), rendered, first, count, cursor.offset());
    }
    return first + count == rendered.count();
  }

  private CatchUp catchUp() {
    return requireNonNull(catchUp);
  }
}
