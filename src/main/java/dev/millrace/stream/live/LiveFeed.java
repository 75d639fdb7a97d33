package dev.millrace.stream.live;

import dev.millrace.bus.Loop;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Workers;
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
 * Renders one topic's live records for one view, and fans them out to the readers on one loop. A
 * reader that cannot take what is offered unfollows and catches up from the log, so the feed never
 * waits for it.
 */
public final class LiveFeed {
  /** A feed that has more than this left to render when a round arrives detaches its readers. */
  private static final int MAX_UNRENDERED_BYTES = TailListener.MAX_ROUND_BYTES;

  private static final long BYTES_PER_SPAN = 256;
  private static final int MAX_SPANS_PER_RENDER = 32;
  private static final int MAX_BYTES_PER_RENDER = 64 << 10;

  private final Loop loop;
  private final TailHost host;
  private final View view;
  private final Runnable onUnused;
  private final Map<PartitionId, PartitionReaders> readersByPartition = new HashMap<>();
  private final Queue<LiveSpan> unrendered = new ArrayDeque<>();
  private final PendingDeliveries pending = new PendingDeliveries();
  private final CohortScheduler scheduler;
  private final TailListener tailListener = new LoopHandoff();
  private FanOutPacing pacing = FanOutPacing.IMMEDIATE;
  private long unrenderedBytes;
  private boolean isRendering;

  LiveFeed(Loop loop, TailHost host, View view, Runnable onUnused) {
    this.loop = loop;
    this.host = host;
    this.view = view;
    this.onUnused = onUnused;
    scheduler = new CohortScheduler(loop, pending);
  }

  /**
   * Adds a reader, or returns false if the feed is already past the reader's offset.
   *
   * @param end the partition's last stable offset. Behind an open transaction the reader's offset
   *     may be higher, but the feed must not skip to there.
   */
  public boolean follow(LiveReader reader, long end) {
    PartitionReaders readers = readersByPartition.get(reader.partition());
    if (readers == null) {
      readers = new PartitionReaders(end);
      readersByPartition.put(reader.partition(), readers);
      host.follow(tailListener, reader.partition(), end);
    }
    return readers.renderedOffset() <= reader.offset() && readers.add(reader);
  }

  public void unfollow(LiveReader reader) {
    PartitionReaders readers = readersByPartition.get(reader.partition());
    if (readers != null && readers.remove(reader) && readers.size() == 0) {
      readersByPartition.remove(reader.partition());
      host.unfollow(tailListener, reader.partition());
      if (readersByPartition.isEmpty()) {
        onUnused.run();
      }
    }
  }

  private void queueRound(List<LiveSpan> round, FanOutPacing roundPacing, IntConsumer onQueued) {
    pacing = roundPacing;
    if (unrenderedBytes > MAX_UNRENDERED_BYTES) {
      unrendered.clear();
      unrenderedBytes = 0;
      List.copyOf(readersByPartition.keySet()).forEach(this::detachReaders);
    }
    int readers = 0;
    for (LiveSpan live : round) {
      unrendered.add(live);
      unrenderedBytes += weight(live);
      readers += readerCount(live.span().partition());
    }
    onQueued.accept(readers);
    renderNext();
  }

  private void renderNext() {
    if (isRendering) {
      return;
    }
    List<RecordSpan> spans = new ArrayList<>();
    List<Future<RenderedRecords>> results = new ArrayList<>();
    Workers workers = loop.computeWorkers();
    // A filter may be costly, so it gets only one worker at a time.
    int maxSpans = view.filter() == null ? MAX_SPANS_PER_RENDER : 1;
    for (int bytes = 0;
        bytes < MAX_BYTES_PER_RENDER && spans.size() < maxSpans && !unrendered.isEmpty(); ) {
      LiveSpan live = unrendered.remove();
      unrenderedBytes -= weight(live);
      if (readersByPartition.containsKey(live.span().partition())) {
        spans.add(live.span());
        results.add(live.render(view, loop, workers));
        bytes += live.span().bytes();
      }
    }
    if (spans.isEmpty()) {
      return;
    }
    isRendering = true;
    Future.join(results)
        .onComplete(
            unused -> {
              for (int i = 0; i < spans.size(); i++) {
                enqueue(spans.get(i), results.get(i));
              }
              scheduler.onRound(pacing.maxDelayMs());
              isRendering = false;
              renderNext();
            });
  }

  private void enqueue(RecordSpan span, Future<RenderedRecords> result) {
    PartitionReaders readers = readersByPartition.get(span.partition());
    if (readers == null) {
      return;
    }
    readers.advanceTo(span.next());
    if (result.failed() || result.result().next() < span.next()) {
      // A filter that ran out of time is too costly for the workers that live traffic shares.
      detachReaders(span.partition());
      return;
    }
    pending.add(readers, result.result());
  }

  private void detachReaders(PartitionId partition) {
    PartitionReaders readers = readersByPartition.get(partition);
    if (readers != null) {
      readers.detachAll();
    }
  }

  private int readerCount(PartitionId partition) {
    PartitionReaders readers = readersByPartition.get(partition);
    return readers == null ? 0 : readers.size();
  }

  private static long weight(LiveSpan live) {
    return live.span().bytes() + BYTES_PER_SPAN;
  }

  /** Moves the tail's calls from its loop to the feed's. */
  private final class LoopHandoff implements TailListener {
    @Override
    public void onRound(List<LiveSpan> round, FanOutPacing roundPacing, IntConsumer onQueued) {
      loop.execute(() -> queueRound(round, roundPacing, onQueued));
    }

    @Override
    public void onAbandoned(PartitionId partition) {
      loop.execute(() -> detachReaders(partition));
    }
  }
}
