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
import dev.millrace.record.Batch;
import dev.millrace.stream.render.DecodedChunk;
import dev.millrace.stream.render.FetchedBatches;
import io.vertx.core.Future;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Reads the end of one topic once for the whole node, in rounds, and hands each round to its
 * listeners. A round is one long-poll fetch of all followed partitions.
 */
final class TopicTail {
  private static final FetchLimits LIMITS =
      new FetchLimits(4 * DecodedChunk.READ_BYTES, 1, 10_000, true);

  /** No further partition is decoded for a round that holds this much. */
  private static final int MAX_ROUND_BYTES = 4 << 20;

  /** A round up to this size takes less time to decode than to hand to a worker and back. */
  private static final int MAX_BYTES_DECODED_ON_LOOP = 32 << 10;

  private static final class TailedPartition {
    final PartitionId partition;
    long offset;

    TailedPartition(PartitionId partition, long offset) {
      this.partition = partition;
      this.offset = offset;
    }
  }

  private final Broker broker;
  private final Loop loop;
  private final Runnable onUnused;
  private final SpanListeners listeners;
  private final Map<PartitionId, TailedPartition> partitions = new LinkedHashMap<>();
  private @Nullable DelayedFetch fetch;

  TopicTail(Broker broker, UUID topicId, Runnable onUnused) {
    this.broker = broker;
    this.onUnused = onUnused;
    listeners = new SpanListeners(topicId);
    loop = broker.loop();
    loop.endOfTurn(this::startRound);
  }

  void follow(SpanListener listener, PartitionId partition, long offset) {
    TailedPartition tailed = partitions.get(partition);
    if (tailed == null) {
      tailed = new TailedPartition(partition, offset);
      partitions.put(partition, tailed);
      wakeUp();
    }
    listeners.add(listener, partition.index(), offset, tailed.offset);
  }

  void unfollow(SpanListener listener, PartitionId partition) {
    listeners.remove(listener, partition.index());
    if (!listeners.isFollowed(partition.index())
        && partitions.remove(partition) != null
        && partitions.isEmpty()) {
      wakeUp();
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
        .andThen(unused -> fetch = null)
        .compose(fetched -> decode(withRecords(requested, fetched)))
        .compose(this::withSchemas)
        .onSuccess(this::publish)
        .onFailure(failure -> requested.forEach(this::abandon))
        .onComplete(unused -> listeners.scheduleNextRound(loop, this::startRound));
  }

  private static PartitionFetch partitionFetch(TailedPartition tailed) {
    return new PartitionFetch(
        new ReadPosition(tailed.partition, PartitionRequest.ANY_EPOCH, tailed.offset),
        DecodedChunk.READ_BYTES);
  }

  private Map<TailedPartition, ReadResult> withRecords(
      List<TailedPartition> requested, List<FetchResult> fetched) {
    Map<TailedPartition, ReadResult> reads = new LinkedHashMap<>();
    for (int i = 0; i < requested.size(); i++) {
      if (!(fetched.get(i) instanceof FetchResult.Records records)) {
        abandon(requested.get(i));
      } else if (records.chunk().nextOffset() > requested.get(i).offset) {
        reads.put(requested.get(i), records.chunk());
      } else {
        records.release();
      }
    }
    return reads;
  }

  private Future<Map<TailedPartition, DecodedChunk>> decode(
      Map<TailedPartition, ReadResult> reads) {
    long bytes = reads.values().stream().mapToLong(read -> read.payload().size()).sum();
    if (bytes > MAX_BYTES_DECODED_ON_LOOP) {
      return loop.computeWorkers().run(() -> decodeAll(copyAll(reads)));
    }
    try {
      Map<TailedPartition, FetchedBatches> copies = copyAll(reads);
      return copies.values().stream()
              .anyMatch(copy -> copy.batches().stream().anyMatch(Batch::isCompressed))
          ? loop.computeWorkers().run(() -> decodeAll(copies))
          : Future.succeededFuture(decodeAll(copies));
    } catch (IOException failure) {
      return Future.failedFuture(failure);
    }
  }

  private static Map<TailedPartition, FetchedBatches> copyAll(
      Map<TailedPartition, ReadResult> reads) throws IOException {
    Map<TailedPartition, FetchedBatches> copies = new LinkedHashMap<>();
    var unread = new ArrayDeque<>(reads.entrySet());
    try {
      while (!unread.isEmpty()) {
        Map.Entry<TailedPartition, ReadResult> next = unread.remove();
        TailedPartition tailed = next.getKey();
        copies.put(tailed, FetchedBatches.copyOf(tailed.partition, tailed.offset, next.getValue()));
      }
      return copies;
    } finally {
      unread.forEach(left -> left.getValue().payload().release());
    }
  }

  /** Decodes one partition after another until the round is full. The rest are fetched again. */
  private static Map<TailedPartition, DecodedChunk> decodeAll(
      Map<TailedPartition, FetchedBatches> copies) {
    Map<TailedPartition, DecodedChunk> decoded = new LinkedHashMap<>();
    long bytes = 0;
    for (Map.Entry<TailedPartition, FetchedBatches> copy : copies.entrySet()) {
      if (bytes < MAX_ROUND_BYTES) {
        DecodedChunk chunk = DecodedChunk.decode(copy.getValue());
        decoded.put(copy.getKey(), chunk);
        bytes += chunk.bytes();
      }
    }
    return decoded;
  }

  private Future<Map<TailedPartition, DecodedChunk>> withSchemas(
      Map<TailedPartition, DecodedChunk> decoded) {
    Set<Integer> ids = new HashSet<>();
    decoded.values().forEach(chunk -> ids.addAll(chunk.schemaIds()));
    return broker
        .schemas()
        .resolver()
        .resolve(ids)
        .onSuccess(schemas -> decoded.replaceAll((tailed, chunk) -> chunk.with(schemas)))
        .map(decoded);
  }

  private void publish(Map<TailedPartition, DecodedChunk> decoded) {
    List<LiveSpan> spans = new ArrayList<>();
    decoded.forEach(
        (tailed, chunk) -> {
          // To the back, so that one busy partition does not fill every round.
          if (partitions.remove(tailed.partition, tailed)) {
            partitions.put(tailed.partition, tailed);
            tailed.offset = chunk.next();
            chunk.spans().forEach(span -> spans.add(LiveSpan.of(span)));
          }
        });
    listeners.publish(spans);
  }

  /**
   * The partition's readers fall back to catch-up reads, where each meets the error itself, and
   * retries or fails.
   */
  private void abandon(TailedPartition tailed) {
    if (partitions.remove(tailed.partition, tailed)) {
      listeners.abandon(tailed.partition.index());
    }
  }
}
