package dev.millrace.kafka.conformance;

import static dev.millrace.testing.Batches.changed;
import static dev.millrace.testing.RawClient.fetchAt;
import static dev.millrace.testing.RawClient.fetching;

import dev.millrace.testing.Batches;
import dev.millrace.testing.RawClient;
import dev.millrace.testing.RawClient.Named;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.FetchRequestData.ForgottenTopic;
import org.apache.kafka.common.message.FetchResponseData;

/** Fetch limits, odd fields, sessions and re-created topics. */
final class FetchCases extends Cases {
  private static final int BY_NAME = 12;
  private static final int BY_ID = 17;

  FetchCases() {
    limits();
    fields();
    sessions();
    for (int version : new int[] {BY_NAME, BY_ID}) {
      recreated(version);
    }
  }

  private void limits() {
    for (int bytes : new int[] {-1, 0, 1, 1000, 2500, 3000, 4999}) {
      fetch("max_bytes " + bytes, request -> request.setMaxBytes(bytes));
      fetch(
          "partition_max_bytes " + bytes,
          request -> partitions(request).forEach(p -> p.setPartitionMaxBytes(bytes)));
    }
    fetch("a small first partition limit", r -> partitions(r).get(0).setPartitionMaxBytes(10));
    fetch("a small second partition limit", r -> partitions(r).get(1).setPartitionMaxBytes(10));
    fetch(
        "max_bytes 1, first partition at its end",
        r -> partitions(r.setMaxBytes(1)).get(0).setFetchOffset(3));
    fetch(
        "max_bytes 1, first partition in error",
        r -> partitions(r.setMaxBytes(1)).get(0).setFetchOffset(9));
    fetch(
        "max_bytes 1, partitions in reverse",
        r ->
            r.setMaxBytes(1)
                .topics()
                .get(0)
                .setPartitions(List.of(fetchAt(2, 0), fetchAt(1, 0), fetchAt(0, 0))));
    fetch(
        "min_bytes over max_bytes",
        r -> r.setMaxBytes(1000).setMinBytes(99_999).setMaxWaitMs(60_000));
    fetch("min_bytes never reached", r -> r.setMinBytes(99_999).setMaxWaitMs(50));
    fetch("min_bytes just reached", r -> r.setMinBytes(9000).setMaxWaitMs(60_000));
    fetch("negative min_bytes and wait", r -> r.setMinBytes(-1).setMaxWaitMs(-1));
    fetch(
        "an error ends the wait",
        r -> partitions(r.setMinBytes(99_999).setMaxWaitMs(60_000)).get(1).setFetchOffset(4));
  }

  private void fields() {
    first("offset -1", partition -> partition.setFetchOffset(-1));
    first("largest offset", partition -> partition.setFetchOffset(Long.MAX_VALUE));
    first("unknown partition", partition -> partition.setPartition(3));
    first("partition -1", partition -> partition.setPartition(-1));
    first("partition named twice", partition -> partition.setPartition(1).setFetchOffset(2));
    first("leader epoch 0", partition -> partition.setCurrentLeaderEpoch(0));
    first("leader epoch 1", partition -> partition.setCurrentLeaderEpoch(1));
    first("leader epoch -2", partition -> partition.setCurrentLeaderEpoch(-2));
    first("last fetched epoch 0", partition -> partition.setLastFetchedEpoch(0));
    first(
        "last fetched epoch 0, past the end",
        partition -> partition.setLastFetchedEpoch(0).setFetchOffset(9));
    first("last fetched epoch 5", partition -> partition.setLastFetchedEpoch(5));
    first("log start offset 2", partition -> partition.setLogStartOffset(2));
    fetch("replica id 0", request -> request.setReplicaId(0));
    fetch("replica id -2", request -> request.setReplicaId(-2));
    fetch("read committed", request -> request.setIsolationLevel((byte) 1));
    fetch("a rack", request -> request.setRackId("east"));
    fetch("no topics", request -> request.setMinBytes(1).setMaxWaitMs(60_000).topics().clear());
    add("unknown topic name", c -> ask(c, fetching(MISSING, fetchAt(0, 0)), BY_NAME));
    add("unknown topic id", c -> ask(c, fetching(MISSING, fetchAt(0, 0)), BY_ID));
    for (String setting : List.of("producer", "zstd")) {
      add(
          "zstd at version 9, compression.type " + setting,
          client -> {
            Named topic = client.topic(1, "compression.type", setting);
            client.store(topic, 0, Batches.at("zstd", 1));
            return ask(client, fetching(topic, fetchAt(0, 0)), 9);
          });
    }
    add(
        "around a start inside a batch",
        client -> {
          Named topic = client.topic(1);
          client.store(topic, 0, Batches.of("a", "b", "c"));
          client.deleteRecords(topic, 0, 2);
          return each(List.of(1, 2, 3), at -> ask(client, fetching(topic, fetchAt(0, at)), BY_ID));
        });
  }

  private void sessions() {
    session("nothing new", s -> s.next());
    session("one partition moves back", s -> s.next(fetchAt(1, 2)) + s.next(fetchAt(1, 3)));
    session("a new record", s -> s.client.store(s.topic, 2, Batches.of("v")) + s.next() + s.next());
    session(
        "a new start",
        s -> s.client.deleteRecords(s.topic, 1, 1).lowWatermark() + s.next() + s.next());
    session("an error repeats", s -> s.next(fetchAt(0, 9)) + s.next() + s.next(fetchAt(0, 3)));
    session(
        "an epoch skipped",
        s -> s.send(s.request().setSessionEpoch(5)) + s.send(s.request().setSessionEpoch(1)));
    session("an unknown id", s -> s.send(s.request().setSessionId(s.id ^ 1)));
    session("closed", s -> s.send(s.request(fetchAt(0, 3)).setSessionEpoch(-1)) + s.next());
    session("names after ids", s -> ask(s.client, s.request(), BY_NAME));
    session(
        "a partition forgotten",
        s -> s.forget(List.of(1)) + s.client.store(s.topic, 1, Batches.of("v")) + s.next());
    session("all forgotten", s -> s.forget(List.of(0, 1, 2)) + s.next());
    session(
        "turns under a tight limit",
        s ->
            s.send(s.request(fetchAt(0, 0), fetchAt(1, 0), fetchAt(2, 0)).setMaxBytes(1))
                + each(List.of(1, 2, 3), turn -> s.send(s.request().setMaxBytes(1))));
    add("session: opened empty", c -> ask(c, fetching(MISSING).setSessionEpoch(0), BY_ID));
  }

  private void recreated(int version) {
    add(
        "re-created under a session, version " + version,
        client -> {
          var session = new Session(client, version);
          client.delete(session.topic);
          String whileGone = session.next();
          client.store(client.create(session.topic.name(), 3), 0, Batches.of("a", "b", "c", "d"));
          return whileGone + session.next();
        });
  }

  private void session(String name, Function<Session, String> steps) {
    add("session: " + name, client -> steps.apply(new Session(client, BY_ID)));
  }

  private void first(String name, Consumer<FetchPartition> change) {
    fetch(name, request -> change.accept(partitions(request).get(0)));
  }

  private void fetch(String name, Consumer<FetchRequestData> change) {
    add(
        name,
        client -> {
          var request = fetching(filled(client), fetchAt(0, 0), fetchAt(1, 0), fetchAt(2, 0));
          change.accept(request);
          return ask(client, request, BY_NAME);
        });
  }

  /** Three partitions, each with three batches of 1,000 bytes. */
  private static Named filled(RawClient client) {
    Named topic = client.topic(3);
    IntStream.range(0, 9).forEach(n -> client.store(topic, n % 3, Batches.ofSize(1000)));
    return topic;
  }

  private static List<FetchPartition> partitions(FetchRequestData request) {
    return request.topics().get(0).partitions();
  }

  private static String ask(RawClient client, FetchRequestData request, int version) {
    var response = client.wire().call(FetchResponseData.class, request, version);
    var partitions =
        response.responses().stream()
            .flatMap(t -> t.partitions().stream())
            .sorted(Comparator.comparing(p -> p.errorCode() != 0))
            .toList();
    return "{%s%s %s}"
        .formatted(
            error(response.errorCode()),
            response.sessionId() == 0 ? "" : " session",
            each(partitions, FetchCases::show));
  }

  /** The partition, its start, stable offset and end, and the offsets that came. */
  private static String show(FetchResponseData.PartitionData result) {
    String bounds =
        result.logStartOffset() + "/" + result.lastStableOffset() + "/" + result.highWatermark();
    return "p%d %s %s%s%s"
        .formatted(
            result.partitionIndex(),
            bounds,
            result.errorCode() == 0
                ? each(Batches.read(result.records()), r -> r.offset())
                : error(result.errorCode()),
            result.abortedTransactions() == null || result.errorCode() != 0 ? "" : " no aborts",
            result.divergingEpoch().epoch() < 0
                ? ""
                : " diverges at " + result.divergingEpoch().endOffset());
  }

  /** A session at the end of a filled topic. */
  private static final class Session {
    final RawClient client;
    final Named topic;
    final int id;
    private final int version;
    private int epoch;

    Session(RawClient client, int version) {
      this.client = client;
      this.version = version;
      topic = filled(client);
      var opening = fetching(topic, fetchAt(0, 3), fetchAt(1, 3), fetchAt(2, 3)).setSessionEpoch(0);
      id = client.wire().call(FetchResponseData.class, opening, version).sessionId();
    }

    FetchRequestData request(FetchPartition... changed) {
      return fetching(topic, changed).setSessionId(id).setSessionEpoch(++epoch);
    }

    String send(FetchRequestData request) {
      return ask(client, request, version);
    }

    String next(FetchPartition... changed) {
      return send(request(changed));
    }

    String forget(List<Integer> partitions) {
      var forgotten = new ForgottenTopic().setTopicId(topic.id()).setPartitions(partitions);
      return send(request().setForgottenTopicsData(List.of(forgotten)));
    }
  }
}
