package dev.millrace.stream;

import dev.millrace.broker.rpc.Retries;
import dev.millrace.bus.Loop;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.access.Operation;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Principal;
import dev.millrace.partition.api.OffsetBounds;
import dev.millrace.partition.api.PartitionRequest.LeaderStatus;
import dev.millrace.security.Authorizer;
import dev.millrace.security.Resource;
import dev.millrace.stream.catchup.PartitionVersion;
import dev.millrace.stream.render.RenderedRecords;
import dev.millrace.stream.render.View;
import dev.millrace.stream.seek.StartOffsets;
import dev.millrace.stream.snapshot.PartitionSnapshot;
import io.vertx.core.Future;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;

/**
 * One subscriber's reading of one topic: a cursor for each partition, and the credit that they
 * share. A cursor is either live, following a {@link LiveFeed}, or queued to catch up through the
 * {@link CatchUpReader}, one read at a time. From both it takes only the records that continue at
 * its own offset, so switching between the two can neither skip nor repeat a record. Use on its
 * loop only.
 */
public final class Subscription {
  /** Credit that is never used up. */
  public static final long UNLIMITED = Long.MAX_VALUE;

  /** Long enough for another replica to take over from a leader whose disk has failed. */
  private static final long STORAGE_FAILOVER_MS = 5000;

  /** Which partitions a subscription reads, and for how long. */
  public enum Scope {
    /** The assigned partitions, up to their ends. */
    UNTIL_END,
    /** The assigned partitions, live. */
    ASSIGNED_PARTITIONS,
    /** The assigned partitions and any that the topic gains, live. */
    WHOLE_TOPIC
  }

  private final SubscriptionContext context;
  private final Loop loop;
  private final Principal principal;
  private final Topic topic;
  private final View view;
  private final Scope scope;
  private final SubscriptionSink sink;
  private final Consumer<Subscription> onClosed;
  private final ProgressReporter progress;
  private final PartitionCursor.Listener liveListener = new LiveListener();
  private final Map<Integer, PartitionCursor> cursors = new HashMap<>();

  /** The cursors that wait to catch up. Unassigned ones are dropped when their turn comes. */
  private final Queue<PartitionCursor> behind = new ArrayDeque<>(2);

  /** The cursors that stand at a record, and wait for credit to deliver it. */
  private final Queue<PartitionCursor> outOfCredit = new ArrayDeque<>(2);

  /** The same for every partition, so that their live records leave in one socket write. */
  private final int cohort;

  private long credit;
  private boolean isCatchingUp;
  private int consecutiveFailures;
  private boolean isClosed;

  Subscription(
      SubscriptionContext context,
      Principal principal,
      Topic topic,
      View view,
      Scope scope,
      long credit,
      SubscriptionSink sink,
      Consumer<Subscription> onClosed) {
    this.context = context;
    this.principal = principal;
    this.topic = topic;
    this.view = view;
    this.scope = scope;
    this.credit = credit;
    this.onClosed = onClosed;
    loop = context.broker().loop();
    cohort = context.feeds().nextCohort();
    this.sink =
        new ThrottledSink(sink, principal, context.broker().quotas().reads(), loop, this::resume);
    progress = new ProgressReporter(loop, this.sink, cursors.values());
  }

  /** Starts reading partitions that are not yet assigned. Never calls the sink directly. */
  public void assign(StartOffsets start) {
    if (isClosed) {
      return;
    }
    List<PartitionCursor> added =
        start.offsets().entrySet().stream()
            .map(at -> addCursor(at.getKey(), at.getValue()))
            .toList();
    if (start.snapshot()) {
      context
          .snapshots()
          .scan(principal, topic.id(), start, () -> added.stream().anyMatch(this::isAssigned))
          .onComplete(snapshots -> beginSnapshot(added, snapshots), this::fail);
    } else {
      for (PartitionCursor cursor : added) {
        boolean isAtEnd =
            Objects.equals(start.ends().get(cursor.partition().index()), cursor.offset());
        if (!isAtEnd || !tryFinishCatchUp(cursor, cursor.offset())) {
          behind.add(cursor);
        }
      }
    }
    loop.endOfTurn(this::applyMetadata);
  }

  /** No more records come from these partitions. */
  public void unassign(Collection<Integer> partitions) {
    for (Integer partition : partitions) {
      PartitionCursor cursor = cursors.remove(partition);
      if (cursor != null) {
        cursor.unfollow();
        cursor.endSnapshot();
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
    behind.addAll(outOfCredit);
    outOfCredit.clear();
    resume();
  }

  /** Continues catching up, if the sink has room. */
  public void resume() {
    progress.resume();
    while (!isClosed && !isCatchingUp && !behind.isEmpty() && sink.room() > 0) {
      PartitionCursor cursor = behind.remove();
      if (isAssigned(cursor) && credit == 0 && cursor.isAtRecord()) {
        outOfCredit.add(cursor);
      } else if (isAssigned(cursor)) {
        catchUp(cursor);
      }
    }
  }

  public void close() {
    if (!isClosed) {
      isClosed = true;
      unassign(List.copyOf(cursors.keySet()));
      onClosed.accept(this);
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
      if (scope == Scope.WHOLE_TOPIC && !cursors.isEmpty()) {
        for (int index = cursors.size(); index < current.partitions().size(); index++) {
          behind.add(addCursor(index, 0));
        }
      }
      resume();
    }
  }

  private void fail(Throwable cause) {
    if (!isClosed) {
      close();
      sink.onEnded(cause);
    }
  }

  private PartitionCursor addCursor(int partition, long offset) {
    var cursor =
        new PartitionCursor(new PartitionId(topic.id(), partition), offset, cohort, liveListener);
    cursors.put(partition, cursor);
    return cursor;
  }

  private boolean isAssigned(PartitionCursor cursor) {
    return cursors.get(cursor.partition().index()) == cursor;
  }

  private void beginSnapshot(
      List<PartitionCursor> added, Map<Integer, PartitionSnapshot> snapshots) {
    for (PartitionCursor cursor : added) {
      cursor.beginSnapshot(Objects.requireNonNull(snapshots.get(cursor.partition().index())));
      if (isAssigned(cursor)) {
        behind.add(cursor);
      } else {
        cursor.endSnapshot();
      }
    }
    resume();
  }

  /** Does one read. Gets the leader's status first, so that no cache serves deleted records. */
  private void catchUp(PartitionCursor cursor) {
    isCatchingUp = true;
    context
        .broker()
        .reads()
        .status(principal, cursor.partition())
        .compose(status -> readAndDeliver(cursor, status).map(status.bounds()))
        .onComplete(
            result -> {
              isCatchingUp = false;
              if (isAssigned(cursor) && result.failed()) {
                onCatchUpFailed(cursor, result.cause());
              } else if (isAssigned(cursor)) {
                cursor.clearStorageError();
                long end = result.result().lastStableOffset();
                boolean isAtEnd = cursor.offset() >= end;
                if (!isAtEnd || !tryFinishCatchUp(cursor, end)) {
                  behind.add(cursor);
                }
                progress.report(cursor, isAtEnd);
              }
              resume();
            });
  }

  private Future<Void> readAndDeliver(PartitionCursor cursor, LeaderStatus status) {
    OffsetBounds bounds = status.bounds();
    if (!isAssigned(cursor) || sink.room() == 0) {
      return Future.succeededFuture();
    }
    if (cursor.offset() < bounds.logStartOffset()) {
      long from = cursor.offset();
      cursor.skipTo(bounds.logStartOffset());
      cursor.markReported();
      sink.onGap(cursor.partition().index(), from, cursor.offset());
    }
    cursor.seekInSnapshot();
    if (cursor.offset() >= bounds.lastStableOffset()) {
      return Future.succeededFuture();
    }
    return read(cursor, new PartitionVersion(cursor.partition(), status.logVersion()))
        .map(
            rendered -> {
              consecutiveFailures = 0;
              if (isAssigned(cursor)) {
                deliver(cursor, rendered);
              }
              return null;
            });
  }

  private Future<RenderedRecords> read(PartitionCursor cursor, PartitionVersion version) {
    PartitionSnapshot snapshot = cursor.snapshot();
    return snapshot == null
        ? context.catchUp().render(principal, version, cursor.offset(), view)
        : context.catchUp().renderSelected(principal, version, cursor.offset(), view, snapshot);
  }

  private void onCatchUpFailed(PartitionCursor cursor, Throwable cause) {
    if (Retries.isRetriable(cause)
        || Retries.isOffsetOutOfRange(cause)
        || mayFailOver(cursor, cause)) {
      catchUpAfterBackoff(cursor);
    } else {
      fail(cause);
    }
  }

  /** Whether the leader has a storage error, and another replica may yet replace it. */
  private boolean mayFailOver(PartitionCursor cursor, Throwable cause) {
    if (!(cause instanceof BrokerException error)
        || error.code() != ErrorCode.KAFKA_STORAGE_ERROR) {
      return false;
    }
    Topic current = context.broker().topics().metadata(principal).find(topic.id());
    return current != null
        && current.partitions().get(cursor.partition().index()).replicas().size() > 1
        && cursor.onStorageError(loop.monotonicMs()) < STORAGE_FAILOVER_MS;
  }

  private void catchUpAfterBackoff(PartitionCursor cursor) {
    cursor.unfollow();
    loop.after(
        Retries.delayMs(consecutiveFailures++),
        () -> {
          behind.add(cursor);
          resume();
        });
  }

  /**
   * Makes a cursor that has reached the last stable offset live, if the scope allows. Returns false
   * if the feed has moved on, so that the cursor has more to read first.
   */
  private boolean tryFinishCatchUp(PartitionCursor cursor, long lastStableOffset) {
    cursor.endSnapshot();
    return scope == Scope.UNTIL_END
        || cursor.follow(context.feeds().feed(topic.id(), view), lastStableOffset);
  }

  /** Delivers what credit and room allow, and stops the cursor at the first record left over. */
  private void deliver(PartitionCursor cursor, RenderedRecords rendered) {
    if (rendered.next() <= cursor.offset()) {
      return;
    }
    int first = rendered.indexOf(cursor.offset());
    int count = (int) Math.min(rendered.count() - first, credit);
    count = count == 0 ? 0 : Math.min(count, sink.room());
    cursor.advanceTo(rendered, first + count);
    if (count == 0) {
      progress.report(cursor, false);
      return;
    }
    credit -= credit == UNLIMITED ? 0 : count;
    cursor.markReported();
    sink.onRecords(cursor.partition().index(), rendered, first, count, cursor.offset());
  }

  private final class LiveListener implements PartitionCursor.Listener {
    @Override
    public void onLiveRecords(PartitionCursor cursor, RenderedRecords rendered) {
      consecutiveFailures = 0;
      if (rendered.from() <= cursor.offset()) {
        deliver(cursor, rendered);
      }
      // The cursor has missed records, or had no credit or room for all of these.
      if (cursor.offset() < rendered.next()) {
        cursor.unfollow();
        behind.add(cursor);
        resume();
      }
    }

    @Override
    public void onDetached(PartitionCursor cursor) {
      catchUpAfterBackoff(cursor);
    }
  }
}
