package dev.millrace.stream;

import dev.millrace.broker.Backoff;
import dev.millrace.bus.Loop;
import dev.millrace.metadata.Topic;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Principal;
import dev.millrace.partition.Bounds;
import dev.millrace.partition.PartitionRequest.Status;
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
 * either follows a {@link Feed} or waits in line to catch up, one step at a time. Both offer it
 * renderings, and it takes only what starts at its own offset, so no move between the two can skip
 * or repeat a record. Use it on its loop only.
 */
public final class Subscription {
  public static final long UNLIMITED = Long.MAX_VALUE;

  /** How far a subscription reaches. */
  public enum Reach {
    /** The partitions that it is given, until they end. */
    TO_THE_END,
    /** The partitions that it is given, live. */
    GIVEN_PARTITIONS,
    /** Live, and also the partitions that the topic gains. */
    WHOLE_TOPIC
  }

  private final Streams streams;
  private final Loop loop;
  private final Principal who;
  private final Topic topic;
  private final View view;
  private final Reach reach;
  private final Sink sink;
  private final Progress progress;
  private final Map<Integer, Cursor> cursors = new HashMap<>();
  private final Queue<Cursor> behind = new ArrayDeque<>(2);
  private final Queue<Cursor> outOfCredit = new ArrayDeque<>(2);
  private final int shift;
  private long credit;
  private boolean stepping;
  private int failures;
  private boolean closed;

  Subscription(
      Streams streams, Principal who, Topic topic, View view, Reach reach, long credit, Sink sink) {
    this.streams = streams;
    this.who = who;
    this.topic = topic;
    this.view = view;
    this.reach = reach;
    this.credit = credit;
    this.sink = sink;
    loop = streams.loop();
    shift = streams.nextShift();
    progress = new Progress(loop, sink, cursors.values());
  }

  /** Starts on partitions that it does not read yet. The sink hears nothing in this call. */
  public void read(Start start) {
    if (closed) {
      return;
    }
    List<Cursor> added =
        start.offsets().entrySet().stream().map(at -> add(at.getKey(), at.getValue())).toList();
    if (start.snapshot()) {
      streams
          .snapshots()
          .select(who, topic.id(), start, () -> added.stream().anyMatch(this::holds))
          .onComplete(selections -> beginSnapshot(added, selections), this::end);
    } else {
      for (Cursor cursor : added) {
        boolean isAtEnd = Objects.equals(start.ends().get(cursor.partition.index()), cursor.offset);
        if (!isAtEnd || !follow(cursor, cursor.offset)) {
          behind.add(cursor);
        }
      }
    }
    loop.endOfTurn(() -> streams.bringUpToDate(this));
  }

  /** No more records come from these partitions. */
  public void drop(Collection<Integer> partitions) {
    for (Integer partition : partitions) {
      Cursor cursor = cursors.remove(partition);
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
    while (!closed && !stepping && !behind.isEmpty() && sink.room() > 0) {
      Cursor cursor = behind.remove();
      if (holds(cursor) && credit == 0 && cursor.isAtRecord) {
        outOfCredit.add(cursor);
      } else if (holds(cursor)) {
        step(cursor);
      }
    }
  }

  public void close() {
    if (!closed) {
      closed = true;
      drop(List.copyOf(cursors.keySet()));
      streams.forget(this);
    }
  }

  Topic topic() {
    return topic;
  }

  /** The same in every partition, so that their records leave in one write. */
  int shift() {
    return shift;
  }

  Principal who() {
    return who;
  }

  void end(Throwable why) {
    if (!closed) {
      close();
      sink.ended(why);
    }
  }

  /** The topic as it is now, which may have more partitions. */
  void onTopic(Topic now) {
    // With no cursor yet, it has still to be told where to start.
    if (reach == Reach.WHOLE_TOPIC && !cursors.isEmpty()) {
      for (int index = cursors.size(); index < now.partitions().size(); index++) {
        behind.add(add(index, 0));
      }
    }
    resume();
  }

  void onLive(Cursor cursor, Rendering rendering) {
    if (cursor.feed == null) {
      return;
    }
    failures = 0;
    if (rendering.from() <= cursor.offset) {
      take(cursor, rendering);
    }
    if (cursor.offset < rendering.next()) {
      cursor.unfollow();
      behind.add(cursor);
      resume();
    }
  }

  void onDismissed(Cursor cursor) {
    cursor.unfollow();
    loop.after(
        Backoff.delayMs(failures++),
        () -> {
          behind.add(cursor);
          resume();
        });
  }

  private Cursor add(int partition, long offset) {
    var cursor = new Cursor(this, new PartitionId(topic.id(), partition), offset);
    cursors.put(partition, cursor);
    return cursor;
  }

  private boolean holds(Cursor cursor) {
    return cursors.get(cursor.partition.index()) == cursor;
  }

  private void beginSnapshot(List<Cursor> added, Map<Integer, Snapshots.Selection> selections) {
    for (Cursor cursor : added) {
      cursor.selection = selections.get(cursor.partition.index());
      if (holds(cursor)) {
        behind.add(cursor);
      } else {
        cursor.endSnapshot();
      }
    }
    resume();
  }

  /** It asks for the status every time, so that no cache shows records after their removal. */
  private void step(Cursor cursor) {
    stepping = true;
    streams
        .status(who, cursor.partition)
        .compose(status -> advance(cursor, status).map(status.bounds()))
        .onComplete(
            result -> {
              stepping = false;
              if (holds(cursor) && result.failed()) {
                onStepFailed(cursor, result.cause());
              } else if (holds(cursor)) {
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

  private Future<Void> advance(Cursor cursor, Status status) {
    Bounds bounds = status.bounds();
    if (!holds(cursor) || sink.room() == 0) {
      return Future.succeededFuture();
    }
    if (cursor.offset < bounds.startOffset()) {
      long from = cursor.offset;
      cursor.offset = bounds.startOffset();
      cursor.reported = cursor.offset;
      cursor.isAtRecord = false;
      sink.gap(cursor.partition.index(), from, cursor.offset);
    }
    Snapshots.Selection selection = cursor.selection;
    if (selection != null) {
      cursor.offset = selection.firstFrom(cursor.offset);
      if (selection.isOverAt(cursor.offset)) {
        cursor.endSnapshot();
      }
    }
    if (cursor.offset >= bounds.lastStableOffset()) {
      return Future.succeededFuture();
    }
    return streams
        .history()
        .render(who, cursor, new Edition(cursor.partition, status.edition()), view)
        .map(
            rendering -> {
              failures = 0;
              if (holds(cursor)) {
                take(cursor, rendering);
              }
              return null;
            });
  }

  private void onStepFailed(Cursor cursor, Throwable why) {
    if (Backoff.passes(why) || Backoff.wasOvertaken(why)) {
      onDismissed(cursor);
    } else {
      end(why);
    }
  }

  /** False if the cursor has more to read first. */
  private boolean follow(Cursor cursor, long end) {
    cursor.endSnapshot();
    if (reach == Reach.TO_THE_END) {
      return true;
    }
    Feed feed = streams.feed(topic.id(), view);
    cursor.feed = feed.follow(cursor, end) ? feed : null;
    return cursor.feed != null;
  }

  /**
   * Sends what credit and room allow, and stops the cursor at the first record that they do not.
   */
  private void take(Cursor cursor, Rendering rendering) {
    if (rendering.next() <= cursor.offset) {
      return;
    }
    int first = rendering.indexOf(cursor.offset);
    int count = (int) Math.min(rendering.count() - first, credit);
    count = count == 0 ? 0 : Math.min(count, sink.room());
    cursor.isAtRecord = first + count < rendering.count();
    cursor.offset = cursor.isAtRecord ? rendering.offset(first + count) : rendering.next();
    if (count == 0) {
      progress.report(cursor, false);
      return;
    }
    credit -= credit == UNLIMITED ? 0 : count;
    cursor.reported = cursor.offset;
    sink.records(cursor.partition.index(), rendering, first, count, cursor.offset);
  }
}
