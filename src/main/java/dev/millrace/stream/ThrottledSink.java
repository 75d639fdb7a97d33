package dev.millrace.stream;

import dev.millrace.broker.quota.ByteRateQuota;
import dev.millrace.broker.quota.ClientThrottle;
import dev.millrace.bus.Loop;
import dev.millrace.model.Principal;
import dev.millrace.stream.render.RenderedRecords;
import dev.millrace.stream.seek.StartOffsets;
import dev.millrace.stream.seek.ViewToken;

/**
 * Charges a subscription's records to its user's read quota, and has no room while the user is
 * throttled.
 */
final class ThrottledSink implements SubscriptionSink {
  private final SubscriptionSink sink;
  private final Principal principal;
  private final ByteRateQuota quota;
  private final Loop loop;
  private final ClientThrottle throttle;

  ThrottledSink(
      SubscriptionSink sink,
      Principal principal,
      ByteRateQuota quota,
      Loop loop,
      Runnable onUnthrottled) {
    this.sink = sink;
    this.principal = principal;
    this.quota = quota;
    this.loop = loop;
    throttle = new ClientThrottle(loop, onUnthrottled);
  }

  @Override
  public int room() {
    return throttle.maybeThrottle(principal, sink.clientId(), quota) ? 0 : sink.room();
  }

  @Override
  public void onRecords(int partition, RenderedRecords rendered, int first, int count, long next) {
    quota.record(
        principal, sink.clientId(), rendered.end(first + count - 1) - rendered.start(first), loop);
    sink.onRecords(partition, rendered, first, count, next);
  }

  @Override
  public void onProgress(int partition, long next) {
    sink.onProgress(partition, next);
  }

  @Override
  public void onGap(int partition, long from, long to) {
    sink.onGap(partition, from, to);
  }

  @Override
  public void onUnevaluated(int partition, long next, long total) {
    sink.onUnevaluated(partition, next, total);
  }

  @Override
  public void onViewToken(int partition, long next, ViewToken token) {
    sink.onViewToken(partition, next, token);
  }

  @Override
  public void onReset(StartOffsets start) {
    sink.onReset(start);
  }

  @Override
  public void onSplitKeys() {
    sink.onSplitKeys();
  }

  @Override
  public void onCaughtUp() {
    sink.onCaughtUp();
  }

  @Override
  public void onEnded(Throwable cause) {
    sink.onEnded(cause);
  }
}
