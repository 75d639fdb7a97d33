package dev.millrace.web.rest;

import static java.util.Objects.requireNonNull;

import dev.millrace.bus.Loop;
import dev.millrace.json.JsonWriter;
import dev.millrace.metadata.Topic;
import dev.millrace.stream.Subscription;
import dev.millrace.stream.SubscriptionSink;
import dev.millrace.stream.render.RenderedRecords;
import dev.millrace.stream.render.Selection;
import dev.millrace.stream.seek.PageTokens;
import dev.millrace.stream.seek.StartOffsets;
import dev.millrace.stream.seek.ViewToken;
import dev.millrace.web.common.WebBackend;
import io.vertx.core.Future;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** One page of a view: a subscription that ends when the page is full or the view is read. */
final class ViewPage implements SubscriptionSink {
  private final Loop loop;
  private final HttpCall call;
  private final Topic topic;
  private final Selection selection;
  private final @Nullable PageTokenRouter pageTokens;
  private final PageBody body;
  private final Subscription subscription;
  private final Map<Integer, Long> offsets = new TreeMap<>();
  private final Set<Integer> unfinished = new HashSet<>();

  private StartOffsets start;
  private boolean isReset;
  private boolean isCaughtUp;
  private long unevaluated;
  private long searchUntilMs = Long.MAX_VALUE;

  /** {@code pageTokens} is for a client that may not send a view's token back. */
  ViewPage(
      WebBackend backend,
      HttpCall call,
      Topic topic,
      Selection selection,
      StartOffsets start,
      int limit,
      @Nullable PageTokenRouter pageTokens) {
    this.call = call;
    this.topic = topic;
    this.selection = selection;
    this.start = start;
    body = new PageBody(call, topic, limit);
    this.pageTokens = pageTokens;
    loop = backend.loop();
    subscription =
        backend
            .subscriptions()
            .open(
                call.principal(),
                topic,
                selection,
                Subscription.Scope.UNTIL_END,
                Subscription.UNLIMITED,
                this);
  }

  /** Completes when the page has been sent, or the client has gone. */
  Future<Void> fill() {
    Future<Void> sent = body.open(loop);
    begin();
    subscription.assign(start);
    sendIfComplete();
    return sent.andThen(unused -> subscription.close());
  }

  /** An even share, so that one long partition does not keep the others off every page. */
  @Override
  public int room() {
    return body.room() == 0 ? 0 : Math.max(1, body.room() / Math.max(1, unfinished.size()));
  }

  @Override
  public void onRecords(int partition, RenderedRecords rendered, int first, int count, long next) {
    if (body.isOver()) {
      return;
    }
    body.add(rendered.json(), rendered.start(first), rendered.end(first + count - 1), count);
    advance(partition, next);
    // The token that goes with retractions for retention follows them at once.
    loop.endOfTurn(this::sendIfComplete);
  }

  @Override
  public void onProgress(int partition, long next) {
    advance(partition, next);
    sendIfComplete();
  }

  @Override
  public void onGap(int partition, long from, long to) {
    body.addGap(partition, from, to);
    onProgress(partition, to);
  }

  @Override
  public void onUnevaluated(int partition, long next, long total) {
    unevaluated = total;
  }

  @Override
  public void onViewToken(int partition, long next, ViewToken token) {
    start = start.withView(token);
    advance(partition, next);
  }

  @Override
  public void onReset(StartOffsets fresh) {
    isReset = true;
    start = fresh;
    body.restart();
    begin();
  }

  @Override
  public void onCaughtUp() {
    isCaughtUp = true;
    sendIfComplete();
  }

  @Override
  public void onEnded(Throwable cause) {
    body.fail(cause);
  }

  private void begin() {
    offsets.putAll(start.offsets());
    unfinished.clear();
    offsets.keySet().stream().filter(partition -> !isAtEnd(partition)).forEach(unfinished::add);
  }

  /** The search's time runs from its first step, since a view may first wait for its table. */
  private void advance(int partition, long next) {
    offsets.put(partition, next);
    if (isAtEnd(partition)) {
      unfinished.remove(partition);
    }
    searchUntilMs = Math.min(searchUntilMs, loop.monotonicMs() + PageBody.SEARCH_MS);
    if (loop.monotonicMs() >= searchUntilMs) {
      body.cutShort();
    }
  }

  private boolean isAtEnd(int partition) {
    return offsets.getOrDefault(partition, 0L) >= start.ends().getOrDefault(partition, 0L);
  }

  private void sendIfComplete() {
    // A view at its ends may still be owed retractions, or a reset.
    if (body.isOver() || (body.room() > 0 && !isCaughtUp)) {
      return;
    }
    ViewToken token = requireNonNull(start.view());
    JsonWriter json = body.seal(offsets, start.ends(), unevaluated);
    json.field("view", token.toString()).field("more", !isCaughtUp);
    if (isReset) {
      json.field("reset", true);
    }
    Future<Void> remembered =
        pageTokens == null
            ? Future.succeededFuture()
            : pageTokens.remember(cursorOf(call, topic, selection, offsets), token, isCaughtUp);
    remembered.onComplete(unused -> body.send());
  }

  static PageTokens.Cursor cursorOf(
      HttpCall call, Topic topic, Selection selection, Map<Integer, Long> offsets) {
    return new PageTokens.Cursor(
        call.principal().name(),
        call.host(),
        topic.id(),
        selection.fingerprint(topic.id()),
        offsets);
  }
}
