package dev.millrace.web.rest;

import dev.millrace.bus.Loop;
import dev.millrace.json.JsonWriter;
import dev.millrace.metadata.Topic;
import dev.millrace.stream.Rendering;
import dev.millrace.stream.Sink;
import dev.millrace.stream.Start;
import dev.millrace.stream.Subscription;
import dev.millrace.stream.View;
import dev.millrace.web.common.Backend;
import dev.millrace.web.common.Problem;
import dev.millrace.web.net.WebChannel;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerResponse;

/** A subscription as server-sent events. JSON is written on one line, so it cannot end an event. */
final class EventStream implements Sink {
  private static final long COMMENT_EVERY_MS = 15_000;
  private static final int RECONNECT_MS = 1000;

  /** Every event's id names every partition, so a wide topic's events go out a few at a time. */
  private static final int OFFSETS_PER_WRITE = 16 << 10;

  private final Loop loop;
  private final Call call;
  private final HttpServerResponse response;
  private final Start start;
  private final EventId id;
  private final Subscription subscription;
  private final Promise<Void> done = Promise.promise();

  EventStream(Backend backend, Call call, Topic topic, View view, Start start) {
    this.call = call;
    this.start = start;
    loop = backend.loop();
    response = call.response();
    id = new EventId(topic.id(), start.offsets());
    subscription =
        backend
            .streams()
            .open(
                call.who(),
                topic,
                view,
                Subscription.Reach.WHOLE_TOPIC,
                Subscription.UNLIMITED,
                this);
  }

  /** Completes when the stream is over. */
  Future<Void> run() {
    response
        .setChunked(true)
        .putHeader(HttpHeaders.CONTENT_TYPE, "text/event-stream; charset=utf-8")
        .putHeader(HttpHeaders.CACHE_CONTROL, "no-cache, no-transform")
        .putHeader("X-Accel-Buffering", "no");
    call.context().addEndHandler(unused -> done.tryComplete());
    // An id without data is no event, but it lets "from now" be resumed before any record came.
    response.write("retry: " + RECONNECT_MS + "\nid: " + id + "\n\n");
    subscription.read(start);
    long timer = loop.every(COMMENT_EVERY_MS, this::comment);
    long leftMs = Math.max(1, call.grant().expiresMs() - loop.nowMs());
    long expiry = loop.after(leftMs, () -> ended(Problem.unauthorized("The token has expired")));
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
  public void records(int partition, Rendering rendering, int first, int count, long next) {
    int last = first + count - 1;
    Buffer events = Buffer.buffer(rendering.end(last) - rendering.start(first) + count * 48);
    for (int i = first; i <= last; i++) {
      id.move(partition, i == last ? next : rendering.offset(i + 1));
      events
          .appendString("id: " + id + "\ndata: ")
          .appendBytes(rendering.json(), rendering.start(i), rendering.end(i) - rendering.start(i))
          .appendString("\n\n");
    }
    response.write(events);
  }

  @Override
  public void progress(int partition, long next) {
    id.move(partition, next);
    response.write("id: " + id + "\n\n");
  }

  @Override
  public void gap(int partition, long from, long to) {
    id.move(partition, to);
    send(
        "gap",
        new JsonWriter()
            .beginObject()
            .field("partition", partition)
            .field("from", from)
            .field("to", to));
  }

  @Override
  public void ended(Throwable why) {
    send("error", Problem.of(why).writeFields(new JsonWriter().beginObject()));
    close();
  }

  private void send(String event, JsonWriter fields) {
    response.write(
        Buffer.buffer("event: " + event + "\nid: " + id + "\ndata: ")
            .appendBytes(fields.endObject().toBytes())
            .appendString("\n\n"));
  }

  private void comment() {
    if (room() > 0) {
      response.write(": still here\n\n");
    }
  }
}
