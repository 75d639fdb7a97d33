package dev.millrace.stream.live;

import dev.millrace.bus.Loop;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Workers;
import dev.millrace.stream.PartitionCursor;
import dev.millrace.stream.catchup.CatchUpReader;
import dev.millrace.stream.render.RecordSpan;
import dev.millrace.stream.render.RenderedRecords;
import dev.millrace.stream.render.View;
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
 * is offered stops following and catches up through {@link CatchUpReader}, so nothing waits for it.
 */
public final class LiveFeed {
  /** A feed that has more than this still to render when a round comes sends its readers away. */
  static final int MAX_WAITING_BYTES = 4 << 20;

  private static final long BYTES_PER_WAITING_SPAN = 256;
  private static final int MAX_SPANS_PER_RENDER = 32;
  private static final int MAX_BYTES_PER_RENDER = 64 << 10;

  private final Loop loop;
  private final TailRegistry tails;
  private final View view;
  private final Runnable onUnused;
  private final Map<PartitionId, PartitionReaders> readersByPartition = new HashMap<>();
  private final Queue<LiveSpan> waiting = new ArrayDeque<>();
  private final PendingDeliveries pending = new PendingDeliveries();
  private final CohortScheduler scheduler;
  private FanOutPacing pacing = FanOutPacing.IMMEDIATE;
  private long waitingBytes;
  private boolean isRendering;

  public LiveFeed(Loop loop, TailRegistry tails, View view, Runnable onUnused) {
    this.loop = loop;
    this.tails = tails;
    this.view = view;
    this.onUnused = onUnused;
    scheduler = new CohortScheduler(loop, pending);
  }

  /**
   * False if the feed has shown records that the cursor has yet to read. The cursor may wait past
   * the partition's {@code end}, behind an open transaction, but the feed must not skip to there.
   */
  public boolean follow(PartitionCursor cursor, long end) {
    PartitionReaders audience = readersByPartition.get(cursor.partition);
    if (audience == null) {
      audience = new PartitionReaders(end);
      readersByPartition.put(cursor.partition, audience);
      tails.follow(this, cursor.partition, end);
    }
    return audience.end <= cursor.offset && audience.add(cursor);
  }

  public void unfollow(PartitionCursor cursor) {
    PartitionReaders audience = readersByPartition.get(cursor.partition);
    if (audience != null && audience.remove(cursor) && audience.size() == 0) {
      readersByPartition.remove(cursor.partition);
      tails.unfollow(this, cursor.partition);
      if (readersByPartition.isEmpty()) {
        onUnused.run();
      }
    }
  }

  /** From the tail's loop. {@code onTaken} is told how many readers the round is for. */
  void post(List<LiveSpan> round, FanOutPacing pacing, IntConsumer onTaken) {
    loop.execute(
        () -> {
          this.pacing = pacing;
          if (waitingBytes > MAX_WAITING_BYTES) {
            waiting.clear();
            waitingBytes = 0;
            List.copyOf(readersByPartition.keySet()).forEach(this::detachReaders);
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
    loop.execute(() -> detachReaders(partition));
  }

  private void renderNext() {
    if (isRendering) {
      return;
    }
    List<RecordSpan> spans = new ArrayList<>();
    List<Future<RenderedRecords>> renderings = new ArrayList<>();
    Workers workers = loop.computeWorkers();
    // One filter gets one worker at a time, whatever it costs.
    int maxSpans = view.filter() == null ? MAX_SPANS_PER_RENDER : 1;
    for (int bytes = 0;
        bytes < MAX_BYTES_PER_RENDER && spans.size() < maxSpans && !waiting.isEmpty(); ) {
      LiveSpan live = waiting.remove();
      waitingBytes -= weight(live);
      if (readersByPartition.containsKey(live.span().partition())) {
        spans.add(live.span());
        renderings.add(live.render(view, loop, workers));
        bytes += live.span().bytes();
      }
    }
    if (spans.isEmpty()) {
      return;
    }
    isRendering = true;
    Future.join(renderings)
        .onComplete(
            unused -> {
              for (int i = 0; i < spans.size(); i++) {
                enqueue(spans.get(i), renderings.get(i));
              }
              scheduler.onRound(pacing.maxDelayMs());
              isRendering = false;
              renderNext();
            });
  }

  private void enqueue(RecordSpan span, Future<RenderedRecords> result) {
    PartitionReaders audience = readersByPartition.get(span.partition());
    if (audience == null) {
      return;
    }
    audience.end = Math.max(audience.end, span.next());
    if (result.failed() || result.result().next() < span.next()) {
      // A filter that was cut short is too costly to share the live workers.
      detachReaders(span.partition());
      return;
    }
    pending.add(audience, result.result());
  }

  private void detachReaders(PartitionId partition) {
    PartitionReaders audience = readersByPartition.get(partition);
    if (audience != null) {
      audience.detachAll();
    }
  }

  private int cursorCount(PartitionId partition) {
    PartitionReaders audience = readersByPartition.get(partition);
    return audience == null ? 0 : audience.size();
  }

  private static long weight(LiveSpan live) {
    return live.span().bytes() + BYTES_PER_WAITING_SPAN;
  }
}
