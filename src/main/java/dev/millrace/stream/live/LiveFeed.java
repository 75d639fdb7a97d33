package dev.millrace.stream.live;

import dev.millrace.bus.Loop;
import dev.millrace.model.PartitionId;
import dev.millrace.stream.render.Change;
import dev.millrace.stream.render.Selection;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Routes one topic's new records to the readers on one loop. A record visits only the audiences
 * that the {@link SubscriberIndex} finds for it, and the others just share the feed's position. A
 * reader that cannot take what is offered leaves and catches up, so the feed never waits for it.
 */
public final class LiveFeed {
  /** With this much left to route, the feed makes its source wait. */
  private static final int MAX_BACKLOG_BYTES = 4 << 20;

  /** More than this is parsed and encoded on a worker before it is routed. */
  private static final int MAX_UNPREPARED_BYTES = 32 << 10;

  private static final int MAX_BYTES_PER_TURN = 256 << 10;

  private final Loop loop;
  private final UUID topicId;
  private final LiveSource source;
  private final SendQueue sendQueue;
  private final Runnable onAdvanced;
  private final Runnable onUnused;
  private final FilterLane lane;
  private final SubscriberIndex index = new SubscriberIndex();
  private final SpanListener spanListener = new LoopHandoff();
  private final Map<Integer, FeedPartition> partitions = new HashMap<>();
  private final Map<Selection, Audience> audiences = new LinkedHashMap<>();
  private final Queue<LiveSpan> unrouted = new ArrayDeque<>();

  // The source reads these from its own loop.
  private final AtomicLong backlogBytes = new AtomicLong();
  private final AtomicInteger followers = new AtomicInteger();

  private boolean isRouting;

  LiveFeed(
      Loop loop,
      UUID topicId,
      LiveSource source,
      SendQueue sendQueue,
      Runnable onAdvanced,
      Runnable onUnused) {
    this.loop = loop;
    this.topicId = topicId;
    this.source = source;
    this.sendQueue = sendQueue;
    this.onAdvanced = onAdvanced;
    this.onUnused = onUnused;
    lane = new FilterLane(loop, sendQueue, this::afterAppends);
  }

  /**
   * Adds a reader that needs the records from {@code offset} on. Returns null if the feed is
   * already past that.
   *
   * @param end the partition's last stable offset. Behind an open transaction the reader's offset
   *     may be higher, but the feed must not skip to there.
   */
  public @Nullable Follower follow(
      LiveReader reader, int partitionIndex, long offset, long end, Follower.Listener listener) {
    FeedPartition partition =
        partitions.computeIfAbsent(partitionIndex, unused -> followSource(partitionIndex, end));
    if (partition.position > offset) {
      return null;
    }
    Audience audience = audiences.computeIfAbsent(reader.selection(), this::addAudience);
    Outbox outbox = audience.outboxes().get(partitionIndex);
    if (outbox == null) {
      outbox = new Outbox(this, audience, partition);
      audience.outboxes().put(partitionIndex, outbox);
      partition.audiences++;
    }
    followers.incrementAndGet();
    return outbox.add(reader, listener);
  }

  void onUnfollowed(Outbox outbox, boolean wasLast) {
    followers.decrementAndGet();
    if (!wasLast) {
      return;
    }
    Audience audience = outbox.audience();
    FeedPartition partition = outbox.partition();
    audience.outboxes().remove(partition.id.index());
    if (audience.outboxes().isEmpty()) {
      audiences.remove(audience.selection());
      if (audience.isScanned()) {
        lane.remove(audience);
      } else {
        index.remove(audience);
      }
    }
    if (--partition.audiences == 0) {
      partitions.remove(partition.id.index());
      source.unfollow(spanListener, partition.id);
    }
    if (partitions.isEmpty()) {
      onUnused.run();
    }
  }

  private FeedPartition followSource(int partitionIndex, long offset) {
    var partition = new FeedPartition(new PartitionId(topicId, partitionIndex), offset);
    source.follow(spanListener, partition.id, offset);
    return partition;
  }

  private Audience addAudience(Selection selection) {
    var audience = new Audience(selection);
    if (!index.add(audience)) {
      lane.add(audience);
    }
    return audience;
  }

  private void routeNext() {
    isRouting = !unrouted.isEmpty();
    if (!isRouting) {
      return;
    }
    if (sendQueue.isBacklogged()) {
      loop.after(1, this::routeNext);
      return;
    }
    List<LiveSpan> spans = new ArrayList<>();
    long bytes = 0;
    while (bytes < MAX_BYTES_PER_TURN && !unrouted.isEmpty()) {
      bytes += unrouted.element().bytes();
      spans.add(unrouted.remove());
    }
    if (bytes <= MAX_UNPREPARED_BYTES || index.isEmpty()) {
      routeAll(spans);
    } else {
      Consumer<Change> preparation = index.preparation();
      loop.computeWorkers()
          .run(() -> prepare(spans, preparation))
          .onComplete(unused -> routeAll(spans));
    }
  }

  /** On a worker. */
  private static List<LiveSpan> prepare(List<LiveSpan> spans, Consumer<Change> preparation) {
    for (LiveSpan span : spans) {
      span.changes().forEach(preparation);
    }
    return spans;
  }

  private void routeAll(List<LiveSpan> spans) {
    isRouting = !unrouted.isEmpty();
    if (isRouting) {
      loop.endOfTurn(this::routeNext);
    }
    backlogBytes.addAndGet(-spans.stream().mapToLong(LiveSpan::bytes).sum());
    spans.forEach(this::route);
    lane.run();
    afterAppends();
  }

  private void route(LiveSpan span) {
    FeedPartition partition = partitions.get(span.partition());
    if (partition == null || span.next() <= partition.position) {
      return;
    }
    if (span.from() > partition.position) {
      detachFollowers(span.partition());
      return;
    }
    List<Audience> concerned = new ArrayList<>();
    for (Change change : index.isEmpty() ? List.<Change>of() : span.changes()) {
      if (change.after().offset() >= partition.position) {
        Consumer<Audience> offer =
            audience -> {
              if (audience.offer(span.partition(), change)) {
                concerned.add(audience);
              }
            };
        index.forEachCandidate(change.after(), offer);
        change.before().forEach(before -> index.forEachCandidate(before, offer));
      }
    }
    for (Audience audience : concerned) {
      audience.endSpan(span.partition(), partition.position, span.next(), sendQueue);
    }
    partition.position = span.next();
    lane.append(span);
  }

  private void afterAppends() {
    sendQueue.run();
    onAdvanced.run();
  }

  private void detachFollowers(int partition) {
    for (Audience audience : List.copyOf(audiences.values())) {
      Outbox outbox = audience.outboxes().get(partition);
      if (outbox != null) {
        outbox.detachAll();
      }
    }
  }

  /** Moves the source's calls from its loop to the feed's. */
  private final class LoopHandoff implements SpanListener {
    @Override
    public void onSpans(List<LiveSpan> spans) {
      backlogBytes.addAndGet(spans.stream().mapToLong(LiveSpan::bytes).sum());
      loop.execute(
          () -> {
            unrouted.addAll(spans);
            if (!isRouting) {
              routeNext();
            }
          });
    }

    @Override
    public void onAbandoned(PartitionId partition) {
      loop.execute(() -> detachFollowers(partition.index()));
    }

    @Override
    public boolean isBacklogged() {
      return backlogBytes.get() > MAX_BACKLOG_BYTES;
    }

    @Override
    public int readers() {
      return followers.get();
    }
  }
}
