package dev.millrace.kafka.data;

import dev.millrace.broker.Broker;
import dev.millrace.broker.Fetch;
import dev.millrace.broker.Fetched;
import dev.millrace.kafka.data.FetchSession.Entry;
import dev.millrace.kafka.data.FetchSessions.Found;
import dev.millrace.kafka.net.Answer;
import dev.millrace.kafka.net.Call;
import dev.millrace.kafka.net.Client;
import dev.millrace.kafka.net.Input;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.Topic;
import dev.millrace.model.Refusal;
import dev.millrace.partition.PartitionRequest.Position;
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
  static final int FIRST_VERSION = 2;

  private static final int FIRST_WITH_TOPIC_IDS = 13;

  /** As Kafka's {@code fetch.max.bytes}. */
  private static final int MAX_BYTES = 55 << 20;

  private final Broker broker;
  private final FetchSessions sessions = new FetchSessions();
  private Future<Void> lastConversion = Future.succeededFuture();

  FetchApi(Broker broker) {
    this.broker = broker;
  }

  Future<Answer> handle(Call call, Input in) {
    short version = call.version();
    boolean classic = version < ClassicFetch.FIRST_WITH_BATCHES;
    FetchRequestData request =
        classic ? ClassicFetch.read(in, version) : new FetchRequestData(in, version);
    Found found =
        sessions.find(
            call.principal().name(),
            request,
            version >= FIRST_WITH_TOPIC_IDS,
            broker.loop().steadyMs());
    if (found instanceof Found.Refused refused) {
      var response = new FetchResponseData().setErrorCode(refused.error().code());
      return Future.succeededFuture(Answer.of(response, version));
    }
    var session = (Found.Session) found;
    List<Entry> entries = session.session().entries();
    Future<List<Fetched>> fetched =
        classic ? fetchClassic(call, request, entries) : fetch(call, request, entries);
    return fetched.map(
        results ->
            new FetchAnswer(
                version,
                readsCommitted(request),
                session,
                entries,
                results,
                charge(call, results)));
  }

  private static boolean readsCommitted(FetchRequestData request) {
    return request.isolationLevel() == IsolationLevel.READ_COMMITTED.id();
  }

  private int charge(Call call, List<Fetched> results) {
    long bytes = 0;
    for (Fetched result : results) {
      bytes += result.size();
    }
    return broker.quotas().reads().charge(call.principal(), bytes, broker.loop());
  }

  /** Classic messages cannot lead a client over a gap, so the fetch itself goes on past it. */
  private Future<List<Fetched>> fetchClassic(
      Call call, FetchRequestData request, List<Entry> entries) {
    Promise<List<Fetched>> done = Promise.promise();
    fetchClassic(call, request, entries, done);
    return done.future();
  }

  private void fetchClassic(
      Call call, FetchRequestData request, List<Entry> entries, Promise<List<Fetched>> done) {
    fetch(call, request, entries)
        .compose(
            batches -> inTurn(() -> ClassicFetch.convert(request, entries, batches, call.client())))
        .map(
            converted -> {
              converted.ifPresentOrElse(
                  done::complete, () -> fetchClassic(call, request, entries, done));
              return converted;
            })
        .onFailure(done::tryFail);
  }

  /** One at a time, so that a worker cannot fill the heap faster than this loop empties it. */
  private <T> Future<T> inTurn(Callable<T> conversion) {
    Future<T> converted =
        lastConversion.compose(unused -> broker.loop().computeWorkers().run(conversion));
    lastConversion = converted.<Void>mapEmpty().otherwiseEmpty();
    return converted;
  }

  /** One result for each entry. */
  private Future<List<Fetched>> fetch(Call call, FetchRequestData request, List<Entry> entries) {
    Metadata metadata = broker.topics().metadata(call.principal());
    List<Fetch.Want> wants = new ArrayList<>(entries.size());
    Map<Entry, Fetched> refused = new HashMap<>();
    for (Entry entry : entries) {
      try {
        wants.add(want(entry, metadata));
      } catch (Refusal refusal) {
        refused.put(entry, new Fetched.Failed(refusal));
      }
    }
    int maxBytes =
        Math.min(
            Math.min(request.maxBytes(), MAX_BYTES),
            broker.quotas().reads().burstBytes(call.principal()));
    var limits =
        new Fetch.Limits(
            maxBytes,
            Math.min(request.minBytes(), maxBytes),
            request.maxWaitMs(),
            readsCommitted(request));
    Fetch fetch = broker.reads().fetch(call.principal(), wants, limits);
    Client.CloseHook stopWaiting = byClient -> fetch.hurry();
    call.client().onClose(stopWaiting);
    return fetch
        .result()
        .andThen(unused -> call.client().cancelOnClose(stopWaiting))
        .map(read -> refused.isEmpty() ? read : merge(entries, refused, read.iterator()));
  }

  private static Fetch.Want want(Entry entry, Metadata metadata) {
    Topic topic = entry.resolve(metadata);
    FetchPartition asked = entry.asked();
    var position =
        new Position(
            topic.partition(asked.partition()), asked.currentLeaderEpoch(), asked.fetchOffset());
    return new Fetch.Want(position, asked.partitionMaxBytes());
  }

  private static List<Fetched> merge(
      List<Entry> entries, Map<Entry, Fetched> refused, Iterator<Fetched> read) {
    List<Fetched> all = new ArrayList<>(entries.size());
    for (Entry entry : entries) {
      Fetched refusal = refused.get(entry);
      all.add(refusal != null ? refusal : read.next());
    }
    return all;
  }
}
