package dev.millrace.web.rest;

import dev.millrace.bus.Loop;
import dev.millrace.json.JsonWriter;
import dev.millrace.metadata.Topic;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.stream.Subscription;
import dev.millrace.stream.SubscriptionSink;
import dev.millrace.stream.render.RenderedRecords;
import dev.millrace.stream.render.View;
import dev.millrace.stream.seek.StartOffsets;
import dev.millrace.web.common.WebBackend;
import dev.millrace.web.common.WebLimits;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;

/** One page of records: a subscription that ends when the page is full or the topic is read. */
final class RecordPage implements SubscriptionSink {
  /** A filter that matches little of a huge topic gives a short page rather than a timeout. */
  private static final long SEARCH_MS = 10_000;

  private static final long TIMEOUT_MS = 60_000;

  /**
   * The memory budget of all pages that are being filled. Once it is spent, pages are sent short.
   */
  private static final AtomicLong BYTES_LEFT =
      new AtomicLong(Runtime.getRuntime().maxMemory() / 32);

  private record Gap(int partition, long from, long to) {}

  private final Loop loop;
  private final HttpCall call;
  private final StartOffsets start;
  private final Subscription subscription;
  private final JsonWriter json = new JsonWriter();
  private final Map<Integer, Long> offsets;
  private final Set<Integer> unfinished = new HashSet<>();
  private final List<Gap> gaps = new ArrayList<>();
  private final Promise<Void> done = Promise.promise();
  private final long searchUntilMs;
  private int recordsLeft;
  private long heldBytes;

  RecordPage(
      WebBackend backend, HttpCall call, Topic topic, View view, StartOffsets start, int limit) {
    this.call = call;
    this.start = start;
    loop = backend.loop();
    recordsLeft = limit;
    searchUntilMs = loop.monotonicMs() + SEARCH_MS;
    offsets = new TreeMap<>(start.offsets());
    json.beginObject().field("topicId", topic.id().toString()).name("records").beginArray();
    subscription =
        backend
            .subscriptions()
            .open(
                call.principal(),
                topic,
                view,
                Subscription.Scope.UNTIL_END,
                Subscription.UNLIMITED,
                this);
  }

  /** Completes when the page has been sent, or the client has gone. */
  Future<Void> fill() {
    offsets.forEach(
        (partition, offset) -> {
          if (!isAtEnd(partition, offset)) {
            unfinished.add(partition);
          }
        });
    var timedOut =
        new BrokerException(ErrorCode.REQUEST_TIMED_OUT, "The topic could not be read in time");
    long timer = loop.after(TIMEOUT_MS, () -> onEnded(timedOut));
    call.context().addEndHandler(unused -> done.tryComplete());
    subscription.assign(start);
    sendIfComplete();
    return done.future()
        .andThen(
            unused -> {
              loop.cancel(timer);
              subscription.close();
              BYTES_LEFT.addAndGet(heldBytes);
            });
  }

  /** An even share, so that one long partition does not keep the others off every page. */
  @Override
  public int room() {
    return done.future().isComplete()
        ? 0
        : Math.max(1, recordsLeft / Math.max(1, unfinished.size()));
  }

  @Override
  public void onRecords(int partition, RenderedRecords rendered, int first, int count, long next) {
    if (done.future().isComplete()) {
      return;
    }
    json.embed(rendered.json(), rendered.start(first), rendered.end(first + count - 1));
    int bytes = rendered.end(first + count - 1) - rendered.start(first);
    heldBytes += bytes;
    recordsLeft = BYTES_LEFT.addAndGet(-bytes) < 0 ? 0 : recordsLeft - count;
    onProgress(partition, next);
  }

  @Override
  public void onProgress(int partition, long next) {
    offsets.put(partition, next);
    if (isAtEnd(partition, next)) {
      unfinished.remove(partition);
    }
    if (loop.monotonicMs() >= searchUntilMs) {
      recordsLeft = 0;
    }
    sendIfComplete();
  }

  @Override
  public void onGap(int partition, long from, long to) {
    gaps.add(new Gap(partition, from, to));
    onProgress(partition, to);
  }

  @Override
  public void onEnded(Throwable cause) {
    done.tryFail(cause);
  }

  private boolean isAtEnd(int partition, long offset) {
    return offset >= start.ends().getOrDefault(partition, 0L);
  }

  private void sendIfComplete() {
    if (done.future().isComplete()
        || (recordsLeft > 0 && json.size() < WebLimits.PAGE_BYTES && !unfinished.isEmpty())) {
      return;
    }
    json.endArray()
        .offsets("offsets", offsets)
        .offsets("ends", start.ends())
        .objects(
            "gaps",
            gaps,
            gap ->
                json.field("partition", gap.partition())
                    .field("from", gap.from())
                    .field("to", gap.to()));
    JsonResponses.send(call.response(), 200, json.endObject().toBytes());
    done.tryComplete();
  }
}
