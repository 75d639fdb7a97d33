package dev.millrace.web.rest;

import dev.millrace.broker.ByteRate;
import dev.millrace.json.RecordJson;
import dev.millrace.metadata.Topic;
import dev.millrace.stream.From;
import dev.millrace.stream.Start;
import dev.millrace.stream.View;
import dev.millrace.web.common.Backend;
import dev.millrace.web.common.Limits;
import dev.millrace.web.common.Places;
import dev.millrace.web.common.Problem;
import io.vertx.core.Future;
import io.vertx.core.http.HttpHeaders;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiFunction;

/** Writing records, and reading them as pages or as server-sent events. */
public final class RecordRoutes {
  private static final long DEFAULT_PAGE_RECORDS = 100;
  private static final String IDEMPOTENCY_KEY = "Idempotency-Key";

  private final Backend backend;
  private final Set<EventStream> eventStreams = new HashSet<>();

  public RecordRoutes(Backend backend) {
    this.backend = backend;
  }

  public Future<Void> produce(Call call) {
    String given = call.request().getHeader(IDEMPOTENCY_KEY);
    String key = given == null ? null : Limits.requireName(IDEMPOTENCY_KEY, given);
    ByteRate rate = backend.broker().quotas().writes();
    int waitMs = rate.waitMs(call.who(), backend.loop());
    if (waitMs > 0) {
      // Waiting here would keep the body in memory.
      call.response().putHeader(HttpHeaders.RETRY_AFTER, Integer.toString((waitMs + 999) / 1000));
      Replies.refuse(call.response(), Problem.overQuota(waitMs));
      return Future.succeededFuture();
    }
    rate.charge(call.who(), call.request().bytesRead(), backend.loop());
    return call.body(backend, body -> RecordJson.readAll(body.allow("records").require("records")))
        .compose(
            drafts ->
                backend
                    .broker()
                    .publisher()
                    .publish(call.who(), call.topicName(), drafts, key)
                    .stored())
        .compose(places -> call.reply(200, json -> Places.writeResults(json, places)));
  }

  public Future<Void> page(Call call) {
    Query query =
        call.query(
            "from", "time", "last", "offsets", "topicId", "filter", "raw", "limit", "partition");
    int limit =
        query.number("limit", 1, Limits.PAGE_RECORDS).orElse(DEFAULT_PAGE_RECORDS).intValue();
    return backend
        .topic(call.who(), call.topicName())
        .compose(
            topic ->
                read(
                    call,
                    topic,
                    query,
                    query.from(new From.Earliest()),
                    (view, start) -> new Page(backend, call, topic, view, start, limit).fill()));
  }

  public Future<Void> events(Call call) {
    Query query = call.query("from", "time", "last", "offsets", "topicId", "filter", "raw");
    return backend.topic(call.who(), call.topicName()).compose(topic -> events(call, query, topic));
  }

  private Future<Void> events(Call call, Query query, Topic topic) {
    EventId.requireFits(topic.partitions().size());
    String lastId = call.request().getHeader("Last-Event-ID");
    From from =
        lastId == null || lastId.isEmpty() ? query.from(new From.Latest()) : EventId.parse(lastId);
    return read(
        call,
        topic,
        query,
        from,
        (view, start) -> {
          var stream = new EventStream(backend, call, topic, view, start);
          eventStreams.add(stream);
          return stream.run().andThen(unused -> eventStreams.remove(stream));
        });
  }

  /** Ends the event streams. Their clients come back by themselves. */
  public void close() {
    List.copyOf(eventStreams).forEach(EventStream::close);
  }

  private Future<Void> read(
      Call call,
      Topic topic,
      Query query,
      From from,
      BiFunction<View, Start, Future<Void>> reader) {
    return backend
        .streams()
        .view(call.who(), topic, query.filter(), query.flag("raw"))
        .compose(
            view ->
                backend
                    .streams()
                    .resolve(call.who(), topic, query.partitions(topic), from)
                    .compose(
                        start ->
                            call.response().closed()
                                ? Future.succeededFuture()
                                : reader.apply(view, start)));
  }
}
