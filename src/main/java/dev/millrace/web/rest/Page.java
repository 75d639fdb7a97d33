package dev.millrace.web.rest;

import dev.millrace.bus.Loop;
import dev.millrace.json.JsonWriter;
import dev.millrace.metadata.Topic;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
import dev.millrace.stream.Rendering;
import dev.millrace.stream.Sink;
import dev.millrace.stream.Start;
import dev.millrace.stream.Subscription;
import dev.millrace.stream.View;
import dev.millrace.web.common.Backend;
import dev.millrace.web.common.Limits;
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
final class Page implements Sink {
  /** A filter that finds little in a huge topic gives a short page rather than no answer. */
  private static final long SEARCH_MS = 10_000;

  private static final long GIVE_UP_MS = 60_000;

  /** What all the pages that are being filled hold. Past it, they are sent as they are. */
  private static final AtomicLong BYTES_LEFT =
      new AtomicLong(Runtime.getRuntime().maxMemory() / 32);

  private record Gap(int partition, long from, long to) {}

  private final Loop loop;
  private final Call call;
  private final Start start;
  private final Subscription subscription;
  private final JsonWriter json = new JsonWriter();
  private final Map<Integer, Long> offsets;
  private final Set<Integer> unfinished = new HashSet<>();
  private final List<Gap> gaps = new ArrayList<>();
  private final Promise<Void> done = Promise.promise();
  private final long searchUntilMs;
  private int recordsLeft;
  private long heldBytes;

  Page(Backend backend, Call call, Topic topic, View view, Start start, int limit) {
    this.call = call;
    this.start = start;
    loop = backend.loop();
    recordsLeft = limit;
    searchUntilMs = loop.steadyMs() + SEARCH_MS;
    offsets = new TreeMap<>(start.offsets());
    json.beginObject().field("topicId", topic.id().toString()).name("records").beginArray();
    subscription =
        backend
            .streams()
            .open(
                call.who(),
                topic,
                view,
                Subscription.Reach.TO_THE_END,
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
    var tooSlow = new Refusal(ErrorCode.REQUEST_TIMED_OUT, "The topic could not be read in time");
    long timer = loop.after(GIVE_UP_MS, () -> ended(tooSlow));
    call.context().addEndHandler(unused -> done.tryComplete());
    subscription.read(start);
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
  public void records(int partition, Rendering rendering, int first, int count, long next) {
    json.embed(rendering.json(), rendering.start(first), rendering.end(first + count - 1));
    int bytes = rendering.end(first + count - 1) - rendering.start(first);
    heldBytes += bytes;
    recordsLeft = BYTES_LEFT.addAndGet(-bytes) < 0 ? 0 : recordsLeft - count;
    progress(partition, next);
  }

  @Override
  public void progress(int partition, long next) {
    offsets.put(partition, next);
    if (isAtEnd(partition, next)) {
      unfinished.remove(partition);
    }
    if (loop.steadyMs() >= searchUntilMs) {
      recordsLeft = 0;
    }
    sendIfComplete();
  }

  @Override
  public void gap(int partition, long from, long to) {
    gaps.add(new Gap(partition, from, to));
    progress(partition, to);
  }

  @Override
  public void ended(Throwable why) {
    done.tryFail(why);
  }

  private boolean isAtEnd(int partition, long offset) {
    return offset >= start.ends().getOrDefault(partition, 0L);
  }

  private void sendIfComplete() {
    if (recordsLeft > 0 && json.size() < Limits.PAGE_BYTES && !unfinished.isEmpty()) {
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
    Replies.send(call.response(), 200, json.endObject().toBytes());
    done.tryComplete();
  }
}
