package dev.millrace.stream;

import dev.millrace.broker.rpc.Retries;
import dev.millrace.bus.Loop;
import dev.millrace.partition.api.OffsetBounds;
import dev.millrace.partition.api.PartitionRequest.LeaderStatus;
import dev.millrace.stream.catchup.PartitionVersion;
import dev.millrace.stream.seek.StartOffsets;
import io.vertx.core.Future;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Objects;
import java.util.Queue;

/**
 * Catches a subscription up from the log, two partitions at a time. Each cursor goes live by itself
 * when it reaches its partition's end.
 */
final class LogCatchUp implements CatchUp {
  /** So that one partition is rendered while another is read from disk or sent. */
  private static final int MAX_READS_IN_FLIGHT = 2;

  private final Subscription subscription;
  private final SubscriptionContext context;
  private final Loop loop;

  /** The cursors that wait to catch up. Unassigned ones are dropped when their turn comes. */
  private final Queue<PartitionCursor> behind = new ArrayDeque<>(2);

  /** The cursors that stand at a record, and wait for credit to deliver it. */
  private final Queue<PartitionCursor> outOfCredit = new ArrayDeque<>(2);

  private int readsInFlight;
  private int consecutiveFailures;
  private long lastFailureMs;

  LogCatchUp(Subscription subscription, SubscriptionContext context) {
    this.subscription = subscription;
    this.context = context;
    loop = context.broker().loop();
  }

  @Override
  public void add(List<PartitionCursor> added, StartOffsets start) {
    for (PartitionCursor cursor : added) {
      boolean isAtEnd = Objects.equals(start.ends().get(cursor.index()), cursor.offset());
      if (!isAtEnd || !tryFinish(cursor, cursor.offset())) {
        behind.add(cursor);
      }
    }
  }

  @Override
  public void remove(PartitionCursor cursor) {}

  @Override
  public void onFellBehind(PartitionCursor cursor) {
    behind.add(cursor);
    resume();
  }

  @Override
  public void onDetached(PartitionCursor cursor) {
    long nowMs = loop.monotonicMs();
    if (nowMs - lastFailureMs > 2 * Retries.delayMs(consecutiveFailures)) {
      consecutiveFailures = 0;
    }
    lastFailureMs = nowMs;
    loop.after(Retries.delayMs(consecutiveFailures++), () -> onFellBehind(cursor));
  }

  @Override
  public void onCredit() {
    behind.addAll(outOfCredit);
    outOfCredit.clear();
  }

  @Override
  public void resume() {
    while (readsInFlight < MAX_READS_IN_FLIGHT
        && !behind.isEmpty()
        && subscription.sink().room() > 0) {
      PartitionCursor cursor = behind.remove();
      if (subscription.isAssigned(cursor) && subscription.credit() == 0 && cursor.isAtRecord()) {
        outOfCredit.add(cursor);
      } else if (subscription.isAssigned(cursor)) {
        read(cursor);
      }
    }
  }

  @Override
  public void close() {
    behind.clear();
  }

  /** Does one read. Gets the leader's status first, so that no cache serves deleted records. */
  private void read(PartitionCursor cursor) {
    readsInFlight++;
    context
        .broker()
        .reads()
        .status(subscription.principal(), cursor.partition())
        .compose(status -> readAndDeliver(cursor, status).map(status.bounds()))
        .onComplete(
            result -> {
              readsInFlight--;
              if (subscription.isAssigned(cursor) && result.failed()) {
                onFailed(cursor, result.cause());
              } else if (subscription.isAssigned(cursor)) {
                cursor.retries().onSuccess();
                long end = result.result().lastStableOffset();
                boolean isAtEnd = cursor.offset() >= end;
                if (!isAtEnd || !tryFinish(cursor, end)) {
                  behind.add(cursor);
                }
                subscription.progress().report(cursor, isAtEnd);
              }
              subscription.resume();
            });
  }

  private Future<Void> readAndDeliver(PartitionCursor cursor, LeaderStatus status) {
    OffsetBounds bounds = status.bounds();
    if (!subscription.isAssigned(cursor) || subscription.sink().room() == 0) {
      return Future.succeededFuture();
    }
    if (cursor.offset() < bounds.logStartOffset()) {
      long from = cursor.offset();
      cursor.skipTo(bounds.logStartOffset());
      cursor.markReported();
      subscription.sink().onGap(cursor.index(), from, cursor.offset());
    }
    if (cursor.offset() >= bounds.lastStableOffset()) {
      return Future.succeededFuture();
    }
    var version = new PartitionVersion(cursor.partition(), status.logVersion());
    return context
        .catchUp()
        .render(subscription.principal(), version, cursor.offset(), subscription.selection())
        .map(
            rendered -> {
              consecutiveFailures = 0;
              if (subscription.isAssigned(cursor)) {
                subscription.deliverCaughtUp(cursor, rendered);
              }
              return null;
            });
  }

  private void onFailed(PartitionCursor cursor, Throwable cause) {
    if (cursor.retries().isPassing(context.broker(), cause)) {
      onDetached(cursor);
    } else {
      subscription.fail(cause);
    }
  }

  /**
   * Makes a cursor that has reached the last stable offset live, if the scope allows. Returns false
   * if the feed has moved on, so that the cursor has more to read first.
   */
  private boolean tryFinish(PartitionCursor cursor, long lastStableOffset) {
    return subscription.scope() == Subscription.Scope.UNTIL_END
        || cursor.follow(
            context.feeds().feed(cursor.partition().topicId()),
            subscription.liveReader(),
            lastStableOffset);
  }
}
