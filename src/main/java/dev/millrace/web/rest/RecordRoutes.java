package dev.millrace.web.rest;

import dev.millrace.broker.quota.ByteRateQuota;
import dev.millrace.json.RecordJson;
import dev.millrace.metadata.Topic;
import dev.millrace.stream.render.View;
import dev.millrace.stream.seek.StartOffsets;
import dev.millrace.stream.seek.StartPosition;
import dev.millrace.web.common.OffsetJson;
import dev.millrace.web.common.WebBackend;
import dev.millrace.web.common.WebError;
import dev.millrace.web.common.WebLimits;
import io.vertx.core.Future;
import io.vertx.core.http.HttpHeaders;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiFunction;

/** Writes records, and reads them as pages or as server-sent events. */
public final class RecordRoutes {
  private static final long DEFAULT_PAGE_RECORDS = 100;
  private static final String IDEMPOTENCY_KEY = "Idempotency-Key";

  private final WebBackend backend;
  private final Set<ServerSentEventStream> eventStreams = new HashSet<>();

  public RecordRoutes(WebBackend backend) {
    this.backend = backend;
  }

  public Future<Void> produce(HttpCall call) {
    String given = call.request().getHeader(IDEMPOTENCY_KEY);
    String key = given == null ? null : WebLimits.requireName(IDEMPOTENCY_KEY, given);
    ByteRateQuota quota = backend.broker().quotas().writes();
    int waitMs = quota.throttleTimeMs(call.principal(), backend.loop());
    if (waitMs > 0) {
      // Waiting here would keep the body in memory.
      call.response().putHeader(HttpHeaders.RETRY_AFTER, Integer.toString((waitMs + 999) / 1000));
      JsonResponses.sendError(call.response(), WebError.overQuota(waitMs));
      return Future.succeededFuture();
    }
    quota.record(call.principal(), call.request().bytesRead(), backend.loop());
    return call.body(backend, body -> RecordJson.readAll(body.allow("records").require("records")))
        .compose(
            records ->
                backend
                    .broker()
                    .publisher()
                    .publish(call.principal(), call.topicName(), records, key)
                    .stored())
        .compose(results -> call.respond(200, json -> OffsetJson.writeResults(json, results)));
  }

  public Future<Void> page(HttpCall call) {
    QueryParams query =
        call.query(
            "from", "time", "last", "offsets", "topicId", "filter", "raw", "limit", "partition");
    int limit =
        query.number("limit", 1, WebLimits.PAGE_RECORDS).orElse(DEFAULT_PAGE_RECORDS).intValue();
    return backend
        .topic(call.principal(), call.topicName())
        .compose(
            topic ->
                read(
                    call,
                    topic,
                    query,
                    query.from(new StartPosition.Earliest()),
                    (view, start) ->
                        new RecordPage(backend, call, topic, view, start, limit).fill()));
  }

  public Future<Void> events(HttpCall call) {
    QueryParams query = call.query("from", "time", "last", "offsets", "topicId", "filter", "raw");
    return backend
        .topic(call.principal(), call.topicName())
        .compose(topic -> events(call, query, topic));
  }

  private Future<Void> events(HttpCall call, QueryParams query, Topic topic) {
    EventId.requireFits(topic.partitions().size());
    String lastId = call.request().getHeader("Last-Event-ID");
    StartPosition from =
        lastId == null || lastId.isEmpty()
            ? query.from(new StartPosition.Latest())
            : EventId.parse(lastId);
    return read(
        call,
        topic,
        query,
        from,
        (view, start) -> {
          var stream = new ServerSentEventStream(backend, call, topic, view, start);
          eventStreams.add(stream);
          return stream.run().andThen(unused -> eventStreams.remove(stream));
        });
  }

  /** Ends the event streams. Their clients reconnect by themselves. */
  public void close() {
    List.copyOf(eventStreams).forEach(ServerSentEventStream::close);
  }

  private Future<Void> read(
      HttpCall call,
      Topic topic,
      QueryParams query,
      StartPosition from,
      BiFunction<View, StartOffsets, Future<Void>> reader) {
    return backend
        .subscriptions()
        .view(call.principal(), topic, query.filter(), query.flag("raw"))
        .compose(
            view ->
                backend
                    .subscriptions()
                    .resolve(call.principal(), topic, query.partitions(topic), from)
                    .compose(
                        start ->
                            call.response().closed()
                                ? Future.succeededFuture()
                                : reader.apply(view, start)));
  }
}
