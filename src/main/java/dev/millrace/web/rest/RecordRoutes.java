package dev.millrace.web.rest;

import dev.millrace.broker.quota.ByteRateQuota;
import dev.millrace.json.RecordJson;
import dev.millrace.metadata.Topic;
import dev.millrace.stream.render.Selection;
import dev.millrace.stream.seek.StartOffsets;
import dev.millrace.stream.seek.StartPosition;
import dev.millrace.stream.seek.ViewToken;
import dev.millrace.web.common.OffsetJson;
import dev.millrace.web.common.WebBackend;
import dev.millrace.web.common.WebError;
import dev.millrace.web.common.WebLimits;
import io.vertx.core.Future;
import io.vertx.core.http.HttpHeaders;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.function.BiFunction;

/** Writes records, and reads them as pages or as server-sent events. */
public final class RecordRoutes {
  private static final long DEFAULT_PAGE_RECORDS = 100;
  private static final String IDEMPOTENCY_KEY = "Idempotency-Key";

  private final WebBackend backend;
  private final PageTokenRouter pageTokens;
  private final Set<ServerSentEventStream> eventStreams = new HashSet<>();

  public RecordRoutes(WebBackend backend) {
    this.backend = backend;
    pageTokens = new PageTokenRouter(backend);
  }

  public Future<Void> produce(HttpCall call) {
    UUID topicId = call.query("topicId").topicId();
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
    quota.record(call.principal(), call.decodedBody().length(), backend.loop());
    return call.body(backend, body -> RecordJson.readAll(body.allow("records").require("records")))
        .compose(
            records ->
                backend
                    .broker()
                    .publisher()
                    .publish(call.principal(), call.topicName(), topicId, records, key)
                    .stored())
        .compose(results -> call.respond(200, json -> OffsetJson.writeResults(json, results)));
  }

  public Future<Void> page(HttpCall call) {
    QueryParams query =
        call.query(
            "from",
            "time",
            "last",
            "offsets",
            "topicId",
            "filter",
            "raw",
            "limit",
            "partition",
            "order",
            "until",
            "view");
    int limit =
        query.number("limit", 1, WebLimits.PAGE_RECORDS).orElse(DEFAULT_PAGE_RECORDS).intValue();
    boolean isBackward = query.isNewestFirst();
    StartPosition from =
        query.from(isBackward ? new StartPosition.Latest() : new StartPosition.Earliest());
    boolean isView = from instanceof StartPosition.Snapshot || from instanceof StartPosition.View;
    if (isView && (query.values().containsKey("order") || query.values().containsKey("until"))) {
      throw WebError.badRequest(
          "A view has an order of its own, and takes neither order nor until");
    }
    return backend
        .topic(call.principal(), call.topicName())
        .compose(
            topic ->
                isView
                    ? backend.subscriptions().refresh(topic)
                    : backend.subscriptions().refreshFor(topic, from))
        .compose(
            topic ->
                read(
                    call,
                    topic,
                    query,
                    from,
                    (selection, start) ->
                        isView
                            ? viewPage(call, topic, selection, start, limit, query)
                            : timelinePage(call, topic, selection, start, limit, query)));
  }

  private Future<Void> timelinePage(
      HttpCall call,
      Topic topic,
      Selection selection,
      StartOffsets start,
      int limit,
      QueryParams query) {
    var page = new TimelinePage(new PageBody(call, topic, limit));
    return backend
        .subscriptions()
        .range(call.principal(), topic, start, query.offsets("until"), query.isNewestFirst())
        .compose(range -> page.fill(backend, call, topic, selection, range));
  }

  private Future<Void> viewPage(
      HttpCall call,
      Topic topic,
      Selection selection,
      StartOffsets start,
      int limit,
      QueryParams query) {
    boolean resumes = query.values().containsKey("offsets");
    boolean lacksToken = !resumes || ViewToken.UNKNOWN.equals(start.view());
    Future<StartOffsets> known =
        lacksToken && resumes
            ? backend
                .subscriptions()
                .usableForPages(topic, start, limit)
                .compose(
                    isUsable ->
                        pageTokens.take(
                            ViewPage.cursorOf(call, topic, selection, start.offsets()),
                            query.isFromSnapshot(),
                            isUsable))
                .map(start::withView)
            : Future.succeededFuture(start);
    return known.compose(
        from ->
            new ViewPage(
                    backend,
                    call,
                    topic,
                    selection,
                    from.readBy(topic.id(), selection),
                    limit,
                    lacksToken ? pageTokens : null)
                .fill());
  }

  public Future<Void> events(HttpCall call) {
    QueryParams query =
        call.query("from", "time", "last", "offsets", "topicId", "filter", "raw", "view");
    return backend
        .topic(call.principal(), call.topicName())
        .compose(
            known -> {
              StartPosition from = startOfEvents(call, query);
              return backend
                  .subscriptions()
                  .refreshFor(known, from)
                  .compose(topic -> events(call, query, topic, from));
            });
  }

  private static StartPosition startOfEvents(HttpCall call, QueryParams query) {
    String lastId = call.request().getHeader("Last-Event-ID");
    StartPosition from =
        lastId == null || lastId.isEmpty()
            ? query.from(new StartPosition.Latest())
            : EventId.parse(lastId);
    return query.isFromSnapshot() && from instanceof StartPosition.Offsets at
        ? new StartPosition.View(at, ViewToken.UNKNOWN)
        : from;
  }

  private Future<Void> events(HttpCall call, QueryParams query, Topic topic, StartPosition from) {
    EventId.requireFits(topic.partitions().size());
    return read(
        call,
        topic,
        query,
        from,
        (selection, start) -> {
          var stream =
              new ServerSentEventStream(
                  backend, call, topic, selection, start.readBy(topic.id(), selection));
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
      BiFunction<Selection, StartOffsets, Future<Void>> reader) {
    return backend
        .subscriptions()
        .selection(call.principal(), topic, query.filter(), query.flag("raw"))
        .compose(
            selection ->
                backend
                    .subscriptions()
                    .resolve(call.principal(), topic, query.partitions(topic), from)
                    .compose(
                        start ->
                            call.response().closed()
                                ? Future.succeededFuture()
                                : reader.apply(selection, start)));
  }
}
