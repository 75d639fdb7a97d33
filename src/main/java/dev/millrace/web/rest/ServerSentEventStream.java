package dev.millrace.web.rest;

import static java.util.Objects.requireNonNull;

import dev.millrace.bus.Loop;
import dev.millrace.json.JsonWriter;
import dev.millrace.metadata.Topic;
import dev.millrace.stream.Subscription;
import dev.millrace.stream.SubscriptionSink;
import dev.millrace.stream.render.RenderedRecords;
import dev.millrace.stream.render.Selection;
import dev.millrace.stream.seek.StartOffsets;
import dev.millrace.stream.seek.ViewToken;
import dev.millrace.web.common.WebBackend;
import dev.millrace.web.common.WebError;
import dev.millrace.web.net.WebChannel;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerResponse;
import java.util.Optional;

/** A subscription as server-sent events. JSON is written on one line, so it cannot end an event. */
final class ServerSentEventStream implements SubscriptionSink {
  private static final long KEEP_ALIVE_MS = 15_000;
  private static final int RECONNECT_MS = 1000;

  /** Every event's id names every partition, so a wide topic's events go out a few at a time. */
  private static final int OFFSETS_PER_WRITE = 16 << 10;

  private final Loop loop;
  private final HttpCall call;
  private final HttpServerResponse response;
  private final StartOffsets start;
  private final EventId id;
  private final Subscription subscription;
  private final Promise<Void> done = Promise.promise();

  ServerSentEventStream(
      WebBackend backend, HttpCall call, Topic topic, Selection selection, StartOffsets start) {
    this.call = call;
    this.start = start;
    loop = backend.loop();
    response = call.response();
    id = new EventId(topic.id(), start.offsets());
    Optional.ofNullable(start.view()).ifPresent(id::setViewToken);
    subscription =
        backend
            .subscriptions()
            .open(
                call.principal(),
                topic,
                selection,
                Subscription.Scope.WHOLE_TOPIC,
                Subscription.UNLIMITED,
                this);
  }

  /** Completes when the stream ends. */
  Future<Void> run() {
    response
        .setChunked(true)
        .putHeader(HttpHeaders.CONTENT_TYPE, "text/event-stream; charset=utf-8")
        .putHeader(HttpHeaders.CACHE_CONTROL, "no-cache, no-transform")
        .putHeader("X-Accel-Buffering", "no");
    call.context().addEndHandler(unused -> done.tryComplete());
    // An id without data is not an event, but lets a client that started at the latest offset
    // resume before any record has arrived.
    response.write("retry: " + RECONNECT_MS + "\nid: " + id + "\n\n");
    subscription.assign(start);
    long timer = loop.every(KEEP_ALIVE_MS, this::sendKeepAlive);
    long leftMs = Math.max(1, call.authentication().expiresMs() - loop.nowMs());
    long expiry = loop.after(leftMs, () -> onEnded(WebError.unauthorized("The token has expired")));
    return done.future()
        .andThen(
            unused -> {
              loop.cancel(timer);
              loop.cancel(expiry);
              subscription.close();
            });
  }

  void close() {
    if (done.tryComplete() && !response.closed()) {
      response.end();
    }
  }

  @Override
  public int room() {
    boolean isFull =
        done.future().isComplete()
            || !WebChannel.hasRoom(call.request().connection(), subscription::resume);
    return isFull ? 0 : Math.max(1, OFFSETS_PER_WRITE / id.partitions());
  }

  @Override
  public void onRecords(int partition, RenderedRecords rendered, int first, int count, long next) {
    int last = first + count - 1;
    Buffer events = Buffer.buffer(rendered.end(last) - rendered.start(first) + count * 48);
    for (int i = first; i <= last; i++) {
      id.advance(partition, i == last ? next : rendered.offset(i + 1));
      events
          .appendString("id: " + id + "\ndata: ")
          .appendBytes(rendered.json(), rendered.start(i), rendered.end(i) - rendered.start(i))
          .appendString("\n\n");
    }
    response.write(events);
  }

  @Override
  public void onProgress(int partition, long next) {
    id.advance(partition, next);
    response.write("id: " + id + "\n\n");
  }

  @Override
  public void onGap(int partition, long from, long to) {
    id.advance(partition, to);
    send(
        "gap",
        new JsonWriter()
            .beginObject()
            .field("partition", partition)
            .field("from", from)
            .field("to", to));
  }

  @Override
  public void onUnevaluated(int partition, long next, long total) {
    send("unevaluated", new JsonWriter().beginObject().field("count", total));
  }

  @Override
  public void onViewToken(int partition, long next, ViewToken token) {
    id.setViewToken(token);
    onProgress(partition, next);
  }

  @Override
  public void onReset(StartOffsets fresh) {
    id.setViewToken(requireNonNull(fresh.view()));
    fresh.offsets().forEach(id::advance);
    send(
        "reset",
        new JsonWriter()
            .beginObject()
            .offsets("offsets", fresh.offsets())
            .offsets("ends", fresh.ends()));
  }

  @Override
  public void onEnded(Throwable cause) {
    send("error", WebError.of(cause).writeFields(new JsonWriter().beginObject()));
    close();
  }

  private void send(String event, JsonWriter fields) {
    response.write(
        Buffer.buffer("event: " + event + "\nid: " + id + "\ndata: ")
            .appendBytes(fields.endObject().toBytes())
            .appendString("\n\n"));
  }

  private void sendKeepAlive() {
    if (room() > 0) {
      response.write(": still here\n\n");
    }
  }
}
