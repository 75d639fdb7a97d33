package dev.millrace.web.rest;

import dev.millrace.bus.Loop;
import dev.millrace.json.JsonWriter;
import dev.millrace.metadata.Topic;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.web.common.WebLimits;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;

/** The response that a page is gathered in, with its limits of records, memory and time. */
final class PageBody {
  /** A filter that matches little of a huge topic gives a short page rather than a timeout. */
  static final long SEARCH_MS = 10_000;

  private static final long TIMEOUT_MS = 60_000;

  /**
   * The memory budget of all pages that are being filled. Once it is spent, pages are sent short.
   */
  private static final AtomicLong BYTES_LEFT =
      new AtomicLong(Runtime.getRuntime().maxMemory() / 32);

  private record Gap(int partition, long from, long to) {}

  private final HttpCall call;
  private final Topic topic;
  private final int limit;
  private final List<Gap> gaps = new ArrayList<>();
  private final Promise<Void> done = Promise.promise();
  private JsonWriter json = new JsonWriter();
  private int recordsLeft;
  private long heldBytes;
  private boolean isSealed;

  PageBody(HttpCall call, Topic topic, int limit) {
    this.call = call;
    this.topic = topic;
    this.limit = limit;
  }

  /** Call once, first. Completes when the page has been sent, or the client has gone. */
  Future<Void> open(Loop loop) {
    restart();
    var timedOut =
        new BrokerException(ErrorCode.REQUEST_TIMED_OUT, "The topic could not be read in time");
    long timer = loop.after(TIMEOUT_MS, () -> fail(timedOut));
    call.context().addEndHandler(unused -> done.tryComplete());
    return done.future()
        .andThen(
            unused -> {
              loop.cancel(timer);
              BYTES_LEFT.addAndGet(heldBytes);
            });
  }

  /** Drops the records so far. */
  void restart() {
    json = new JsonWriter();
    json.beginObject().field("topicId", topic.id().toString()).name("records").beginArray();
    recordsLeft = limit;
  }

  /** How many more records it takes. */
  int room() {
    return isOver() || json.size() >= WebLimits.PAGE_BYTES ? 0 : recordsLeft;
  }

  /** Adds {@code count} records, with commas between them. */
  void add(byte[] records, int from, int to, int count) {
    json.encoded(records, from, to);
    heldBytes += to - from;
    recordsLeft = BYTES_LEFT.addAndGet(from - to) < 0 ? 0 : Math.max(0, recordsLeft - count);
  }

  void addGap(int partition, long from, long to) {
    gaps.add(new Gap(partition, from, to));
  }

  void cutShort() {
    recordsLeft = 0;
  }

  boolean isOver() {
    return isSealed || done.future().isComplete();
  }

  /** Ends the records. The caller may add fields before it calls {@link #send}. */
  JsonWriter seal(Map<Integer, Long> offsets, Map<Integer, Long> ends, long unevaluated) {
    isSealed = true;
    json.endArray()
        .offsets("offsets", offsets)
        .offsets("ends", ends)
        .objects(
            "gaps",
            gaps,
            gap ->
                json.field("partition", gap.partition())
                    .field("from", gap.from())
                    .field("to", gap.to()));
    return unevaluated > 0 ? json.field("unevaluated", unevaluated) : json;
  }

  void send() {
    if (!done.future().isComplete()) {
      JsonResponses.send(call.response(), 200, json.endObject().toBytes());
      done.tryComplete();
    }
  }

  void fail(Throwable cause) {
    if (!isSealed) {
      done.tryFail(cause);
    }
  }
}
