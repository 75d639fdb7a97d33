package dev.millrace.stream;

import dev.millrace.bus.Loop;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Workers;
import io.vertx.core.Future;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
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

  private final Loop loop;
  private final Tails home;
  private final View view;
  private final Runnable onUnused;
  private final Map<PartitionId, Audience> audiences = new HashMap<>();
  private final Queue<LiveSpan> waiting = new ArrayDeque<>();
  private final Owed owed = new Owed();
  private final Shifts shifts;
  private Pace pace = Pace.AT_ONCE;
  private long waitingBytes;
  private boolean rendering;

  Feed(Loop loop, Tails home, View view, Runnable onUnused) {
    this.loop = loop;
    this.home = home;
    this.view = view;
    this.onUnused = onUnused;
    shifts = new Shifts(loop, owed);
  }

  /**
   * False if the feed has shown records that the cursor has yet to read. The cursor may wait past
   * the partition's {@code end}, behind an open transaction, but the feed must not skip to there.
   */
  boolean follow(Cursor cursor, long end) {
    Audience audience = audiences.get(cursor.partition);
    if (audience == null) {
      audience = new Audience(end);
      audiences.put(cursor.partition, audience);
      home.follow(this, cursor.partition, end);
    }
    return audience.end <= cursor.offset && audience.add(cursor);
  }

  void unfollow(Cursor cursor) {
    Audience audience = audiences.get(cursor.partition);
    if (audience != null && audience.remove(cursor) && audience.size() == 0) {
      audiences.remove(cursor.partition);
      home.unfollow(this, cursor.partition);
      if (audiences.isEmpty()) {
        onUnused.run();
      }
    }
  }

  /** From the tail's loop. {@code onTaken} is told how many readers the round is for. */
  void post(List<LiveSpan> round, Pace pace, IntConsumer onTaken) {
    loop.execute(
        () -> {
          this.pace = pace;
          if (waitingBytes > MAX_WAITING_BYTES) {
            waiting.clear();
            waitingBytes = 0;
            List.copyOf(audiences.keySet()).forEach(this::dismiss);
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
      if (audiences.containsKey(live.span().partition())) {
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
                owe(spans.get(i), renderings.get(i));
              }
              shifts.onRound(pace.patienceMs());
              rendering = false;
              renderNext();
            });
  }

  private void owe(Span span, Future<Rendering> result) {
    Audience audience = audiences.get(span.partition());
    if (audience == null) {
      return;
    }
    audience.end = Math.max(audience.end, span.next());
    if (result.failed() || result.result().next() < span.next()) {
      // A filter that was cut short is too costly to share the live workers.
      dismiss(span.partition());
      return;
    }
    owed.add(audience, result.result());
  }

  private void dismiss(PartitionId partition) {
    Audience audience = audiences.get(partition);
    if (audience != null) {
      audience.dismiss();
    }
  }

  private int cursorCount(PartitionId partition) {
    Audience audience = audiences.get(partition);
    return audience == null ? 0 : audience.size();
  }

  private static long weight(LiveSpan live) {
    return live.span().bytes() + BYTES_PER_WAITING_SPAN;
  }
}
