package dev.millrace.web.rest;

import dev.millrace.metadata.Topic;
import dev.millrace.stream.render.Selection;
import dev.millrace.stream.timeline.Timeline;
import dev.millrace.stream.timeline.TimelineRange;
import dev.millrace.stream.timeline.TimelineSink;
import dev.millrace.web.common.WebBackend;
import io.vertx.core.Future;

/** One page of a topic's records, in order of time. */
record TimelinePage(PageBody body) implements TimelineSink {
  /** Completes when the page has been sent, or the client has gone. */
  Future<Void> fill(
      WebBackend backend, HttpCall call, Topic topic, Selection selection, TimelineRange range) {
    Timeline timeline =
        backend.subscriptions().timeline(call.principal(), topic, selection, range, this);
    Future<Void> sent = body.open(backend.loop());
    timeline
        .read(PageBody.SEARCH_MS)
        // A search takes seconds, in which the right to read may go.
        .map(
            unused -> {
              backend.subscriptions().requireAllowed(call.principal(), topic, selection);
              return timeline;
            })
        .onFailure(body::fail)
        .onSuccess(
            unused -> {
              body.seal(timeline.offsets(), range.to(), timeline.unevaluated());
              body.send();
            });
    return sent;
  }

  @Override
  public int room() {
    return body.room();
  }

  @Override
  public void onRecord(byte[] json) {
    body.add(json, 0, json.length, 1);
  }

  @Override
  public void onGap(int partition, long from, long to) {
    body.addGap(partition, from, to);
  }
}
