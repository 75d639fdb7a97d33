package dev.millrace.stream;

import dev.millrace.bus.Loop;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Workers;
import io.vertx.core.Future;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.function.IntConsumer;

/**
 * One view of one topic's live records, for the readers on one loop. A reader that cannot take what
 * is offered stops following and catches up through {@link History}, so nothing waits for it.
 */
final class Feed {
  /** A feed that has more than this still to render when a round comes sends its readers away. */
  static final int MAX_WAITING_BYTES = 4 << 20;

  private static final long BYTES_PER_WAITING_SPAN = 256;
  private static final int SPANS_AT_ONCE = 32;
  private static final int BYTES_AT_ONCE = 64 << 10;

  /** The readers at the end of one partition, and how far the feed has shown it. */
  private static final class Lane {
    final Set<Cursor> cursors = new LinkedHashSet<>();
    long end;

    Lane(long end) {
      this.end = end;
    }
  }

  private final Loop loop;
  private final Tails home;
  private final View view;
  private final Runnable onUnused;
  private final Map<PartitionId, Lane> lanes = new HashMap<>();
  private final Queue<LiveSpan> waiting = new ArrayDeque<>();
  private long waitingBytes;
  private boolean rendering;

  Feed(Loop loop, Tails home, View view, Runnable onUnused) {
    this.loop = loop;
    this.home = home;
    this.view = view;
    this.onUnused = onUnused;
  }

  /**
   * False if the feed has shown records that the cursor has yet to read. The cursor may wait past
   * the partition's {@code end}, behind an open transaction, but the feed must not skip to there.
   */
  boolean follow(Cursor cursor, long end) {
    Lane lane = lanes.get(cursor.partition);
    if (lane == null) {
      lane = new Lane(end);
      lanes.put(cursor.partition, lane);
      home.follow(this, cursor.partition, end);
    }
    return lane.end <= cursor.offset && lane.cursors.add(cursor);
  }

  void unfollow(Cursor cursor) {
    Lane lane = lanes.get(cursor.partition);
    if (lane != null && lane.cursors.remove(cursor) && lane.cursors.isEmpty()) {
      lanes.remove(cursor.partition);
      home.unfollow(this, cursor.partition);
      if (lanes.isEmpty()) {
        onUnused.run();
      }
    }
  }

  /** From the tail's loop. {@code onTaken} is told how many readers the round is for. */
  void post(List<LiveSpan> round, IntConsumer onTaken) {
    loop.execute(
        () -> {
          if (waitingBytes > MAX_WAITING_BYTES) {
            waiting.clear();
            waitingBytes = 0;
            List.copyOf(lanes.keySet()).forEach(this::dismiss);
          }
          int readers = 0;
          for (LiveSpan live : round) {
            waiting.add(live);
            waitingBytes += weight(live);
            readers += cursorCount(live.span().partition());
          }
          onTaken.accept(readers);
          renderNext();
        });
  }

  /** From the tail's loop: it reads the partition no more. */
  void postLoss(PartitionId partition) {
    loop.execute(() -> dismiss(partition));
  }

  private void renderNext() {
    if (rendering) {
      return;
    }
    List<Span> spans = new ArrayList<>();
    List<Future<Rendering>> renderings = new ArrayList<>();
    Workers workers = loop.computeWorkers();
    // One filter gets one worker at a time, whatever it costs.
    int most = view.filter() == null ? SPANS_AT_ONCE : 1;
    for (int bytes = 0; bytes < BYTES_AT_ONCE && spans.size() < most && !waiting.isEmpty(); ) {
      LiveSpan live = waiting.remove();
      waitingBytes -= weight(live);
      if (lanes.containsKey(live.span().partition())) {
        spans.add(live.span());
        renderings.add(live.render(view, loop, workers));
        bytes += live.span().bytes();
      }
    }
    if (spans.isEmpty()) {
      return;
    }
    rendering = true;
    Future.join(renderings)
        .onComplete(
            unused -> {
              for (int i = 0; i < spans.size(); i++) {
                show(spans.get(i), renderings.get(i));
              }
              rendering = false;
              renderNext();
            });
  }

  private void show(Span span, Future<Rendering> result) {
    Lane lane = lanes.get(span.partition());
    if (lane == null) {
      return;
    }
    lane.end = Math.max(lane.end, span.next());
    if (result.failed() || result.result().next() < span.next()) {
      // A filter that was cut short is too costly to share the live workers.
      dismiss(span.partition());
      return;
    }
    for (Cursor cursor : List.copyOf(lane.cursors)) {
      cursor.subscription.onLive(cursor, result.result());
    }
  }

  private void dismiss(PartitionId partition) {
    Lane lane = lanes.get(partition);
    if (lane != null) {
      List.copyOf(lane.cursors).forEach(cursor -> cursor.subscription.onDismissed(cursor));
    }
  }

  private int cursorCount(PartitionId partition) {
    Lane lane = lanes.get(partition);
    return lane == null ? 0 : lane.cursors.size();
  }

  private static long weight(LiveSpan live) {
    return live.span().bytes() + BYTES_PER_WAITING_SPAN;
  }
}
