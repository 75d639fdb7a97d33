package dev.millrace.stream;

import dev.millrace.broker.rpc.Retries;
import dev.millrace.bus.Loop;
import dev.millrace.metadata.Topic;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Principal;
import dev.millrace.partition.api.OffsetBounds;
import dev.millrace.partition.api.PartitionRequest.LeaderStatus;
import dev.millrace.stream.catchup.PartitionVersion;
import dev.millrace.stream.live.LiveFeed;
import dev.millrace.stream.render.RenderedRecords;
import dev.millrace.stream.render.View;
import dev.millrace.stream.seek.StartOffsets;
import dev.millrace.stream.snapshot.SnapshotScanner;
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

/**
 * One reader of one topic: a cursor for each partition, and the credit that they share. A cursor
 * either follows a {@link LiveFeed} or waits in line to catch up, one step at a time. Both offer it
 * renderings, and it takes only what starts at its own offset, so no move between the two can skip
 * or repeat a record. Use it on its loop only.
 */
public final class Subscription {
  public static final long UNLIMITED = Long.MAX_VALUE;

  /** How far a subscription reaches. */
  public enum Scope {
    /** The partitions that it is given, until they end. */
    UNTIL_END,
    /** The partitions that it is given, live. */
    ASSIGNED_PARTITIONS,
    /** Live, and also the partitions that the topic gains. */
    WHOLE_TOPIC
  }

  private final SubscriptionManager streams;
  private final Loop loop;
  private final Principal principal;
  private final Topic topic;
  private final View view;
  private final Scope scope;
  private final SubscriptionSink sink;
  private final ProgressReporter progress;
  private final Map<Integer, PartitionCursor> cursors = new HashMap<>();
  private final Queue<PartitionCursor> behind = new ArrayDeque<>(2);
  private final Queue<PartitionCursor> outOfCredit = new ArrayDeque<>(2);
  private final int cohort;
  private long credit;
  private boolean isCatchingUp;
  private int failures;
  private boolean closed;

  Subscription(
      SubscriptionManager streams,
      Principal principal,
      Topic topic,
      View view,
      Scope scope,
      long credit,
      SubscriptionSink sink) {
    this.streams = streams;
    this.principal = principal;
    this.topic = topic;
    this.view = view;
    this.scope = scope;
    this.credit = credit;
    this.sink = sink;
    loop = streams.loop();
    cohort = streams.nextShift();
    progress = new ProgressReporter(loop, sink, cursors.values());
  }

  /** Starts on partitions that it does not read yet. The sink hears nothing in this call. */
  public void assign(StartOffsets start) {
    if (closed) {
      return;
    }
    List<PartitionCursor> added =
        start.offsets().entrySet().stream().map(at -> add(at.getKey(), at.getValue())).toList();
    if (start.snapshot()) {
      streams
          .snapshots()
          .select(principal, topic.id(), start, () -> added.stream().anyMatch(this::isAssigned))
          .onComplete(selections -> beginSnapshot(added, selections), this::end);
    } else {
      for (PartitionCursor cursor : added) {
        boolean isAtEnd = Objects.equals(start.ends().get(cursor.partition.index()), cursor.offset);
        if (!isAtEnd || !follow(cursor, cursor.offset)) {
          behind.add(cursor);
        }
      }
    }
    loop.endOfTurn(() -> streams.bringUpToDate(this));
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

  /** The partitions that it reads, each with the last offset that the sink was told to go on at. */
  public SortedMap<Integer, Long> offsets() {
    SortedMap<Integer, Long> offsets = new TreeMap<>();
    cursors.forEach((partition, cursor) -> offsets.put(partition, cursor.reported));
    return offsets;
  }

  public void addCredit(long records) {
    credit = records > UNLIMITED - credit ? UNLIMITED : credit + records;
    behind.addAll(outOfCredit);
    outOfCredit.clear();
    resume();
  }

  /** Goes on, as far as the sink has room. */
  public void resume() {
    progress.resume();
    while (!closed && !isCatchingUp && !behind.isEmpty() && sink.room() > 0) {
      PartitionCursor cursor = behind.remove();
      if (isAssigned(cursor) && credit == 0 && cursor.isAtRecord) {
        outOfCredit.add(cursor);
      } else if (isAssigned(cursor)) {
        catchUp(cursor);
      }
    }
  }

  public void close() {
    if (!closed) {
      closed = true;
      unassign(List.copyOf(cursors.keySet()));
      streams.forget(this);
    }
  }

  Topic topic() {
    return topic;
  }

  /** The same in every partition, so that their records leave in one write. */
  public int cohort() {
    return cohort;
  }

  Principal principal() {
    return principal;
  }

  void end(Throwable cause) {
    if (!closed) {
      close();
      sink.onEnded(cause);
    }
  }

  /** The topic as it is now, which may have more partitions. */
  void onTopic(Topic now) {
    // With no cursor yet, it has still to be told where to start.
    if (scope == Scope.WHOLE_TOPIC && !cursors.isEmpty()) {
      for (int index = cursors.size(); index < now.partitions().size(); index++) {
        behind.add(add(index, 0));
      }
    }
    resume();
  }

  public void onLive(PartitionCursor cursor, RenderedRecords rendered) {
    if (cursor.feed == null) {
      return;
    }
    failures = 0;
    if (rendered.from() <= cursor.offset) {
      deliver(cursor, rendered);
    }
    if (cursor.offset < rendered.next()) {
      cursor.unfollow();
      behind.add(cursor);
      resume();
    }
  }

  public void onDismissed(PartitionCursor cursor) {
    cursor.unfollow();
    loop.after(
        Retries.delayMs(failures++),
        () -> {
          behind.add(cursor);
          resume();
        });
  }

  private PartitionCursor add(int partition, long offset) {
    var cursor = new PartitionCursor(this, new PartitionId(topic.id(), partition), offset);
    cursors.put(partition, cursor);
    return cursor;
  }

  private boolean isAssigned(PartitionCursor cursor) {
    return cursors.get(cursor.partition.index()) == cursor;
  }

  private void beginSnapshot(
      List<PartitionCursor> added, Map<Integer, SnapshotScanner.Selection> selections) {
    for (PartitionCursor cursor : added) {
      cursor.selection = selections.get(cursor.partition.index());
      if (isAssigned(cursor)) {
        behind.add(cursor);
      } else {
        cursor.endSnapshot();
      }
    }
    resume();
  }

  /** It asks for the status every time, so that no cache shows records after their removal. */
  private void catchUp(PartitionCursor cursor) {
    isCatchingUp = true;
    streams
        .status(principal, cursor.partition)
        .compose(status -> advance(cursor, status).map(status.bounds()))
        .onComplete(
            result -> {
              isCatchingUp = false;
              if (isAssigned(cursor) && result.failed()) {
                onCatchUpFailed(cursor, result.cause());
              } else if (isAssigned(cursor)) {
                long end = result.result().lastStableOffset();
                boolean isAtEnd = cursor.offset >= end;
                if (!isAtEnd || !follow(cursor, end)) {
                  behind.add(cursor);
                }
                progress.report(cursor, isAtEnd);
              }
              resume();
            });
  }

  private Future<Void> advance(PartitionCursor cursor, LeaderStatus status) {
    OffsetBounds bounds = status.bounds();
    if (!isAssigned(cursor) || sink.room() == 0) {
      return Future.succeededFuture();
    }
    if (cursor.offset < bounds.logStartOffset()) {
      long from = cursor.offset;
      cursor.offset = bounds.logStartOffset();
      cursor.reported = cursor.offset;
      cursor.isAtRecord = false;
      sink.onGap(cursor.partition.index(), from, cursor.offset);
    }
    SnapshotScanner.Selection selection = cursor.selection;
    if (selection != null) {
      cursor.offset = selection.firstFrom(cursor.offset);
      if (selection.isCompleteAt(cursor.offset)) {
        cursor.endSnapshot();
      }
    }
    if (cursor.offset >= bounds.lastStableOffset()) {
      return Future.succeededFuture();
    }
    return streams
        .catchUp()
        .render(
            principal, cursor, new PartitionVersion(cursor.partition, status.logVersion()), view)
        .map(
            rendered -> {
              failures = 0;
              if (isAssigned(cursor)) {
                deliver(cursor, rendered);
              }
              return null;
            });
  }

  private void onCatchUpFailed(PartitionCursor cursor, Throwable cause) {
    if (Retries.isRetriable(cause) || Retries.isOffsetOutOfRange(cause)) {
      onDismissed(cursor);
    } else {
      end(cause);
    }
  }

  /** False if the cursor has more to read first. */
  private boolean follow(PartitionCursor cursor, long end) {
    cursor.endSnapshot();
    if (scope == Scope.UNTIL_END) {
      return true;
    }
    LiveFeed feed = streams.feed(topic.id(), view);
    cursor.feed = feed.follow(cursor, end) ? feed : null;
    return cursor.feed != null;
  }

  /**
   * Sends what credit and room allow, and stops the cursor at the first record that they do not.
   */
  private void deliver(PartitionCursor cursor, RenderedRecords rendered) {
    if (rendered.next() <= cursor.offset) {
      return;
    }
    int first = rendered.indexOf(cursor.offset);
    int count = (int) Math.min(rendered.count() - first, credit);
    count = count == 0 ? 0 : Math.min(count, sink.room());
    cursor.isAtRecord = first + count < rendered.count();
    cursor.offset = cursor.isAtRecord ? rendered.offset(first + count) : rendered.next();
    if (count == 0) {
      progress.report(cursor, false);
      return;
    }
    credit -= credit == UNLIMITED ? 0 : count;
    cursor.reported = cursor.offset;
    sink.onRecords(cursor.partition.index(), rendered, first, count, cursor.offset);
  }
}
