package dev.millrace.stream.live;

import dev.millrace.broker.Broker;
import dev.millrace.broker.fetch.DelayedFetch;
import dev.millrace.broker.fetch.FetchLimits;
import dev.millrace.broker.fetch.FetchResult;
import dev.millrace.broker.fetch.PartitionFetch;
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
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Reads the end of one topic once for the whole node, in rounds, and hands each round to its
 * listeners. A round is one long-poll fetch of all followed partitions. An idle topic's next record
 * goes out at once, and a busy topic's rounds are spaced by {@link FanOutPacing}.
 */
final class TopicTail {
  private static final FetchLimits LIMITS =
      new FetchLimits(4 * DecodedChunk.READ_BYTES, 1, 10_000, true);

  private static final class TailedPartition {
    final PartitionId partition;
    final Set<TailListener> listeners = new LinkedHashSet<>();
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

  void follow(TailListener listener, PartitionId partition, long offset) {
    TailedPartition tailed = partitions.get(partition);
    if (tailed == null) {
      tailed = new TailedPartition(partition, offset);
      partitions.put(partition, tailed);
      wakeUp();
    } else if (tailed.offset > offset) {
      listener.onRound(
          List.of(new LiveSpan(RecordSpan.emptyAt(partition, tailed.offset))),
          pacing,
          readers -> {});
    }
    tailed.listeners.add(listener);
  }

  void unfollow(TailListener listener, PartitionId partition) {
    TailedPartition tailed = partitions.get(partition);
    if (tailed != null && tailed.listeners.remove(listener) && tailed.listeners.isEmpty()) {
      partitions.remove(partition);
      if (partitions.isEmpty()) {
        wakeUp();
      }
    }
  }

  /** Ends the long poll, so that the next round covers the current partitions. */
  private void wakeUp() {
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
    // Fetches as the node: each subscriber was authorized before it went live.
    fetch =
        broker
            .reads()
            .fetch(
                Principal.NODE, requested.stream().map(TopicTail::partitionFetch).toList(), LIMITS);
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

  private static PartitionFetch partitionFetch(TailedPartition tailed) {
    return new PartitionFetch(
        new ReadPosition(tailed.partition, PartitionRequest.ANY_EPOCH, tailed.offset),
        DecodedChunk.READ_BYTES);
  }

  /** Decodes one partition after another until the round is full. The rest are fetched again. */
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
      for (long bytes = 0; bytes < TailListener.MAX_ROUND_BYTES && !unread.isEmpty(); ) {
        Map.Entry<TailedPartition, ReadResult> next = unread.remove();
        TailedPartition tailed = next.getKey();
        DecodedChunk chunk = DecodedChunk.decode(tailed.partition, tailed.offset, next.getValue());
        decoded.put(tailed, chunk);
        bytes += chunk.bytes();
      }
      return decoded;
    } finally {
      unread.forEach(left -> left.getValue().payload().release());
    }
  }

  /**
   * Completes once every listener has queued the round, with the pacing that suits the number of
   * readers.
   */
  private Future<FanOutPacing> publish(Map<TailedPartition, DecodedChunk> decoded) {
    Map<TailListener, List<LiveSpan>> rounds = new LinkedHashMap<>();
    decoded.forEach(
        (tailed, chunk) -> {
          tailed.offset = chunk.next();
          List<LiveSpan> spans = chunk.spans().stream().map(LiveSpan::new).toList();
          tailed.listeners.forEach(
              listener ->
                  rounds.computeIfAbsent(listener, unused -> new ArrayList<>()).addAll(spans));
          // To the back, so that one busy partition does not fill every round.
          if (partitions.remove(tailed.partition, tailed)) {
            partitions.put(tailed.partition, tailed);
          }
        });
    List<Future<Integer>> queued = new ArrayList<>();
    rounds.forEach(
        (listener, spans) -> {
          Promise<Integer> readers = Promise.promise();
          listener.onRound(spans, pacing, count -> loop.execute(() -> readers.complete(count)));
          queued.add(readers.future());
        });
    return Future.all(queued)
        .map(
            unused ->
                FanOutPacing.of(
                    queued.stream().mapToInt(Future::result).sum(),
                    queued.size(),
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

  /**
   * The partition's readers fall back to catch-up reads, where each meets the error itself, and
   * retries or fails.
   */
  private void abandon(TailedPartition tailed) {
    if (partitions.remove(tailed.partition, tailed)) {
      tailed.listeners.forEach(listener -> listener.onAbandoned(tailed.partition));
    }
  }
}
