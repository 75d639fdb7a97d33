package dev.millrace.stream.live;

import dev.millrace.broker.Broker;
import dev.millrace.broker.fetch.DelayedFetch;
import dev.millrace.broker.fetch.FetchResult;
import dev.millrace.bus.Loop;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Principal;
import dev.millrace.partition.api.PartitionRequest;
import dev.millrace.partition.api.PartitionRequest.ReadPosition;
import dev.millrace.partition.api.PartitionRequest.ReadResult;
import dev.millrace.stream.render.DecodedChunk;
import dev.millrace.stream.render.RecordSpan;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Reads the end of one topic once for the whole node, in rounds, and hands each round to the feeds
 * that follow it. A quiet topic's record goes out at once, and a busy one's rounds keep a {@link
 * FanOutPacing}.
 */
final class TopicTail {
  private static final DelayedFetch.Limits LIMITS =
      new DelayedFetch.Limits(4 * DecodedChunk.READ_BYTES, 1, 10_000, true);

  private static final class TailedPartition {
    final PartitionId partition;
    final Set<LiveFeed> feeds = new HashSet<>();
    long offset;

    TailedPartition(PartitionId partition, long offset) {
      this.partition = partition;
      this.offset = offset;
    }
  }

  private final Broker broker;
  private final Loop loop;
  private final Runnable onUnused;
  private final Map<PartitionId, TailedPartition> partitions = new LinkedHashMap<>();
  private FanOutPacing pacing = FanOutPacing.IMMEDIATE;
  private @Nullable DelayedFetch fetch;

  TopicTail(Broker broker, Runnable onUnused) {
    this.broker = broker;
    this.onUnused = onUnused;
    loop = broker.loop();
    loop.endOfTurn(this::startRound);
  }

  void follow(LiveFeed feed, PartitionId partition, long offset) {
    TailedPartition tailed = partitions.get(partition);
    if (tailed == null) {
      tailed = new TailedPartition(partition, offset);
      partitions.put(partition, tailed);
      hurry();
    } else if (tailed.offset > offset) {
      feed.post(
          List.of(new LiveSpan(RecordSpan.emptyAt(partition, tailed.offset))),
          pacing,
          readers -> {});
    }
    tailed.feeds.add(feed);
  }

  void unfollow(LiveFeed feed, PartitionId partition) {
    TailedPartition tailed = partitions.get(partition);
    if (tailed != null && tailed.feeds.remove(feed) && tailed.feeds.isEmpty()) {
      partitions.remove(partition);
      if (partitions.isEmpty()) {
        hurry();
      }
    }
  }

  private void hurry() {
    if (fetch != null) {
      fetch.forceComplete();
    }
  }

  private void startRound() {
    if (partitions.isEmpty()) {
      onUnused.run();
      return;
    }
    List<TailedPartition> requested = List.copyOf(partitions.values());
    // Each reader has been let in under its own name before it follows a tail.
    fetch =
        broker
            .reads()
            .fetch(Principal.NODE, requested.stream().map(TopicTail::want).toList(), LIMITS);
    fetch
        .result()
        .onComplete(
            result -> {
              fetch = null;
              long startMs = loop.monotonicMs();
              if (result.succeeded()) {
                decode(requested, result.result())
                    .compose(this::publish)
                    .onSuccess(next -> scheduleNextRound(startMs, next));
              } else {
                requested.forEach(this::abandon);
                startRound();
              }
            });
  }

  private static DelayedFetch.PartitionFetch want(TailedPartition each) {
    return new DelayedFetch.PartitionFetch(
        new ReadPosition(each.partition, PartitionRequest.ANY_EPOCH, each.offset),
        DecodedChunk.READ_BYTES);
  }

  /** One partition after another, and no further once the round holds enough. */
  private Future<Map<TailedPartition, DecodedChunk>> decode(
      List<TailedPartition> requested, List<FetchResult> fetched) {
    Map<TailedPartition, ReadResult> chunks = new LinkedHashMap<>();
    for (int i = 0; i < requested.size(); i++) {
      if (fetched.get(i) instanceof FetchResult.Records records) {
        if (records.chunk().nextOffset() > requested.get(i).offset) {
          chunks.put(requested.get(i), records.chunk());
        } else {
          records.release();
        }
      } else {
        abandon(requested.get(i));
      }
    }
    if (chunks.isEmpty()) {
      return Future.succeededFuture(Map.of());
    }
    return loop.computeWorkers()
        .run(() -> decodeAll(chunks))
        .otherwise(
            failure -> {
              chunks.keySet().forEach(this::abandon);
              return Map.of();
            });
  }

  private static Map<TailedPartition, DecodedChunk> decodeAll(
      Map<TailedPartition, ReadResult> chunks) throws IOException {
    Map<TailedPartition, DecodedChunk> decoded = new LinkedHashMap<>();
    var unread = new ArrayDeque<>(chunks.entrySet());
    try {
      for (long bytes = 0; bytes < LiveFeed.MAX_WAITING_BYTES && !unread.isEmpty(); ) {
        Map.Entry<TailedPartition, ReadResult> next = unread.remove();
        TailedPartition each = next.getKey();
        DecodedChunk chunk = DecodedChunk.decode(each.partition, each.offset, next.getValue());
        decoded.put(each, chunk);
        bytes += chunk.bytes();
      }
      return decoded;
    } finally {
      unread.forEach(left -> left.getValue().payload().release());
    }
  }

  /**
   * Completes, with the pace that suits their readers, once every feed's loop has had time to take
   * the round.
   */
  private Future<FanOutPacing> publish(Map<TailedPartition, DecodedChunk> decoded) {
    Map<LiveFeed, List<LiveSpan>> rounds = new HashMap<>();
    decoded.forEach(
        (each, chunk) -> {
          each.offset = chunk.next();
          List<LiveSpan> spans = chunk.spans().stream().map(LiveSpan::new).toList();
          each.feeds.forEach(
              feed -> rounds.computeIfAbsent(feed, unused -> new ArrayList<>()).addAll(spans));
          // To the back, so that one busy partition does not fill every round.
          if (partitions.remove(each.partition, each)) {
            partitions.put(each.partition, each);
          }
        });
    List<Future<Integer>> taken = new ArrayList<>();
    rounds.forEach(
        (feed, spans) -> {
          Promise<Integer> readers = Promise.promise();
          feed.post(spans, pacing, count -> loop.execute(() -> readers.complete(count)));
          taken.add(readers.future());
        });
    return Future.all(taken)
        .map(
            unused ->
                FanOutPacing.of(
                    taken.stream().mapToInt(Future::result).sum(),
                    taken.size(),
                    partitions.size()));
  }

  private void scheduleNextRound(long startMs, FanOutPacing next) {
    pacing = next;
    long leftMs = startMs + pacing.roundMs() - loop.monotonicMs();
    if (leftMs > 0) {
      loop.after(leftMs, this::startRound);
    } else {
      loop.endOfTurn(this::startRound);
    }
  }

  /** Its readers then read for themselves, and so each learns what is wrong or rides it out. */
  private void abandon(TailedPartition each) {
    if (partitions.remove(each.partition, each)) {
      each.feeds.forEach(feed -> feed.postLoss(each.partition));
    }
  }
}
