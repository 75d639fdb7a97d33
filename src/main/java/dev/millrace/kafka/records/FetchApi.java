package dev.millrace.kafka.records;

import dev.millrace.broker.Broker;
import dev.millrace.broker.fetch.DelayedFetch;
import dev.millrace.broker.fetch.FetchLimits;
import dev.millrace.broker.fetch.FetchResult;
import dev.millrace.broker.fetch.PartitionFetch;
import dev.millrace.kafka.protocol.ClientSession;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.kafka.protocol.RequestReader;
import dev.millrace.kafka.protocol.ResponseBody;
import dev.millrace.kafka.records.FetchSession.CachedPartition;
import dev.millrace.kafka.records.FetchSessionCache.Lookup;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.Topic;
import dev.millrace.model.BrokerException;
import dev.millrace.partition.api.PartitionRequest.ReadPosition;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.FetchResponseData;

/** Fetch: finds the session and the partitions, and leaves the waiting and limits to the broker. */
final class FetchApi {

  private static final int FIRST_WITH_TOPIC_IDS = 13;

  /** As Kafka's {@code fetch.max.bytes}. */
  private static final int MAX_BYTES = 55 << 20;

  private final Broker broker;
  private final FetchSessionCache sessions = new FetchSessionCache();
  private Future<Void> lastConversion = Future.succeededFuture();

  FetchApi(Broker broker) {
    this.broker = broker;
  }

  Future<ResponseBody> handle(RequestContext context, RequestReader in) {
    short version = context.version();
    boolean legacy = version < LegacyFetch.FIRST_WITH_BATCHES;
    FetchRequestData request =
        legacy ? LegacyFetch.read(in, version) : new FetchRequestData(in, version);
    Lookup lookup =
        sessions.find(
            context.principal().name(),
            request,
            version >= FIRST_WITH_TOPIC_IDS,
            broker.loop().monotonicMs());
    if (lookup instanceof Lookup.Failed failed) {
      var response = new FetchResponseData().setErrorCode(failed.error().number());
      return Future.succeededFuture(ResponseBody.of(response, version));
    }
    var found = (Lookup.Found) lookup;
    List<CachedPartition> entries = found.session().entries();
    Future<List<FetchResult>> fetched =
        legacy ? fetchLegacy(context, request, entries) : fetch(context, request, entries);
    return fetched.map(
        results ->
            new FetchResponseBody(
                version,
                readsCommitted(request),
                found,
                entries,
                results,
                throttleTimeMs(context, results)));
  }

  private static boolean readsCommitted(FetchRequestData request) {
    return request.isolationLevel() == IsolationLevel.READ_COMMITTED.id();
  }

  /** Counts the response against the user's quota. */
  private int throttleTimeMs(RequestContext context, List<FetchResult> results) {
    long bytes = 0;
    for (FetchResult result : results) {
      bytes += result.size();
    }
    return broker
        .quotas()
        .reads()
        .record(context.principal(), context.clientId(), bytes, broker.loop());
  }

  /**
   * Legacy messages cannot move a client past a compaction gap, so the broker fetches again beyond
   * it.
   */
  private Future<List<FetchResult>> fetchLegacy(
      RequestContext context, FetchRequestData request, List<CachedPartition> entries) {
    Promise<List<FetchResult>> done = Promise.promise();
    fetchLegacy(context, request, entries, done);
    return done.future();
  }

  private void fetchLegacy(
      RequestContext context,
      FetchRequestData request,
      List<CachedPartition> entries,
      Promise<List<FetchResult>> done) {
    fetch(context, request, entries)
        .compose(
            batches ->
                runSerially(() -> LegacyFetch.convert(request, entries, batches, context.client())))
        .map(
            converted -> {
              converted.ifPresentOrElse(
                  done::complete, () -> fetchLegacy(context, request, entries, done));
              return converted;
            })
        .onFailure(done::tryFail);
  }

  /** One at a time, so that a worker cannot fill the heap faster than this loop empties it. */
  private <T> Future<T> runSerially(Callable<T> conversion) {
    Future<T> converted =
        lastConversion.compose(unused -> broker.loop().computeWorkers().run(conversion));
    lastConversion = converted.<Void>mapEmpty().otherwiseEmpty();
    return converted;
  }

  /** One result for each partition, in order. */
  private Future<List<FetchResult>> fetch(
      RequestContext context, FetchRequestData request, List<CachedPartition> entries) {
    Metadata metadata = broker.topics().metadata(context.principal());
    List<PartitionFetch> fetches = new ArrayList<>(entries.size());
    Map<CachedPartition, FetchResult> failed = new HashMap<>();
    for (CachedPartition cached : entries) {
      try {
        fetches.add(partitionFetch(cached, metadata));
      } catch (BrokerException error) {
        failed.put(cached, new FetchResult.Failed(error));
      }
    }
    int maxBytes =
        Math.min(
            Math.min(request.maxBytes(), MAX_BYTES),
            broker.quotas().reads().burstBytes(context.principal(), context.clientId()));
    var limits =
        new FetchLimits(
            maxBytes,
            Math.min(request.minBytes(), maxBytes),
            request.maxWaitMs(),
            readsCommitted(request));
    DelayedFetch fetch = broker.reads().fetch(context.principal(), fetches, limits);
    ClientSession.CloseHook stopWaiting = byClient -> fetch.forceComplete();
    context.client().onClose(stopWaiting);
    return fetch
        .result()
        .andThen(unused -> context.client().cancelOnClose(stopWaiting))
        .map(read -> failed.isEmpty() ? read : merge(entries, failed, read.iterator()));
  }

  private static PartitionFetch partitionFetch(CachedPartition cached, Metadata metadata) {
    Topic topic = cached.resolve(metadata);
    FetchPartition requested = cached.requested();
    var position =
        new ReadPosition(
            topic.partition(requested.partition()),
            requested.currentLeaderEpoch(),
            requested.fetchOffset());
    return new PartitionFetch(position, requested.partitionMaxBytes());
  }

  private static List<FetchResult> merge(
      List<CachedPartition> entries,
      Map<CachedPartition, FetchResult> failed,
      Iterator<FetchResult> read) {
    List<FetchResult> all = new ArrayList<>(entries.size());
    for (CachedPartition cached : entries) {
      FetchResult error = failed.get(cached);
      all.add(error != null ? error : read.next());
    }
    return all;
  }
}
