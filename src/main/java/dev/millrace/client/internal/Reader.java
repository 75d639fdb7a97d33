package dev.millrace.client.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.client.ClientOptions;
import dev.millrace.client.Position;
import dev.millrace.client.SubscribeOptions;
import dev.millrace.client.Subscription;
import io.vertx.core.Vertx;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.jspecify.annotations.Nullable;

/** The thread behind a subscription. It owns the Kafka consumer, and fills the inbox from it. */
final class Reader implements Runnable {
  private static final long POLL_MS = 100;

  /** What a reader shares with its {@link Holding}. */
  record Parts(
      Reader reader,
      KafkaConsumer<byte[], byte[]> consumer,
      Admin admin,
      TopicWatch watch,
      Inbox inbox,
      Errands errands,
      RecordStream stream,
      SubscribeOptions options) {}

  private final Admin admin;
  private final ClientOptions client;
  private final String topic;
  private final SubscribeOptions options;
  private final Inbox inbox;
  private final Errands errands = new Errands();
  private final RecordStream stream;
  private final CompletableFuture<Subscription> started = new CompletableFuture<>();
  private final CompletableFuture<Void> ended = new CompletableFuture<>();
  private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();
  private volatile @Nullable Holding holding;

  /** Call it on the subscriber's thread. */
  Reader(Vertx vertx, Admin admin, ClientOptions client, String topic, SubscribeOptions options) {
    this.admin = admin;
    this.client = client;
    this.topic = topic;
    this.options = options;
    inbox = new Inbox(options.isAutoCommit());
    stream = new RecordStream(vertx, topic, inbox, this);
    var unused =
        started
            .orTimeout(client.getTimeout().toMillis(), MILLISECONDS)
            .whenComplete(
                (subscription, late) -> {
                  if (late != null) {
                    stop();
                  }
                });
  }

  CompletableFuture<Subscription> started() {
    return started;
  }

  /** It never fails. */
  CompletableFuture<Void> ended() {
    return ended;
  }

  CompletableFuture<Void> commit(Map<Integer, Long> offsets) {
    if (ended.isDone()) {
      return CompletableFuture.failedFuture(Failures.closed("subscription"));
    }
    return inbox.markProcessed(offsets)
        ? errands.add(() -> Objects.requireNonNull(holding).commit(offsets.keySet()))
        : CompletableFuture.failedFuture(Holding.notOwner());
  }

  CompletableFuture<Void> seek(Position position) {
    return errands.add(() -> Objects.requireNonNull(holding).seek(position));
  }

  void stop() {
    inbox.stop();
    errands.interrupt();
  }

  void fail(Throwable cause) {
    failure.compareAndSet(null, cause);
    stop();
  }

  boolean hasFailed() {
    return failure.get() != null;
  }

  /** The inbox may have room again. */
  void nudge() {
    if (!inbox.hasEnough()) {
      errands.nudge();
    }
  }

  @Override
  public void run() {
    try {
      var watch = new TopicWatch(admin, topic);
      Offsets.checkPartitions(watch.latest(), options.getFrom());
      var bytes = new ByteArrayDeserializer();
      var consumer = new KafkaConsumer<>(KafkaSettings.consumer(client, options), bytes, bytes);
      var parts = new Parts(this, consumer, admin, watch, inbox, errands, stream, options);
      Holding held =
          options.getGroup() == null ? new Alone(parts) : new Membership(parts, options.getGroup());
      holding = held;
      try {
        read(parts, held);
      } catch (RuntimeException e) {
        fail(Failures.translate(e));
      } finally {
        stop();
        held.leave();
      }
    } catch (RuntimeException | Error e) {
      fail(Failures.translate(e));
    } finally {
      errands.close();
      Throwable cause = failure.get();
      started.completeExceptionally(cause == null ? Failures.closed("client") : cause);
      stream.end(started.isCompletedExceptionally() ? null : cause);
      ended.complete(null);
    }
  }

  private void read(Parts parts, Holding held) {

    held.begin();
    while (!inbox.isStopped()) {
      if (held.hasBegun()) {
        started.complete(stream);
      }
      errands.run();
      try {
        parts.watch().glance();
        held.tend();
        if (!held.isAtEnd()) {
          fetch(parts, held);
        } else if (inbox.isEmpty()) {
          return;
        } else {
          errands.rest(POLL_MS);
        }
      } catch (RuntimeException e) {
        // The clients underneath back off by themselves, and a subscription outlasts any outage.
        if (!Failures.translate(e).isRetryable() && !inbox.isStopped()) {
          throw e;
        }
      }
    }
  }

  /** With a full inbox it polls all the same, for a member that does not is put out. */
  private void fetch(Parts parts, Holding held) {
    KafkaConsumer<byte[], byte[]> consumer = parts.consumer();
    if (inbox.hasEnough()) {
      errands.rest(POLL_MS);
    }
    boolean full = inbox.hasEnough();
    held.setFetching(!full);
    try {
      held.accept(errands.poll(consumer, full ? 0 : POLL_MS));
    } catch (OffsetOutOfRangeException e) {
      parts.watch().look();
      held.skipGaps(e.offsetOutOfRangePartitions());
    }
    stream.deliverSoon();
  }
}
