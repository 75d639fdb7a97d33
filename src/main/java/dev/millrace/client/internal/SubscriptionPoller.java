package dev.millrace.client.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.client.ClientOptions;
import dev.millrace.client.Position;
import dev.millrace.client.SubscribeOptions;
import dev.millrace.client.Subscription;
import dev.millrace.client.internal.common.ClientErrors;
import dev.millrace.client.internal.common.KafkaClientConfigs;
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

/** The thread behind a subscription. It owns the Kafka consumer, and fills the buffer from it. */
final class SubscriptionPoller implements Runnable {
  private static final long POLL_MS = 100;

  /** What a poller shares with its {@link PartitionAssignment}. */
  record Context(
      SubscriptionPoller poller,
      KafkaConsumer<byte[], byte[]> consumer,
      Admin admin,
      TopicMonitor topicMonitor,
      RecordBuffer buffer,
      ConsumerTaskQueue tasks,
      DefaultSubscription subscription,
      SubscribeOptions options) {}

  private final Admin admin;
  private final ClientOptions client;
  private final String topic;
  private final SubscribeOptions options;
  private final RecordBuffer buffer;
  private final ConsumerTaskQueue tasks = new ConsumerTaskQueue();
  private final DefaultSubscription subscription;
  private final CompletableFuture<Subscription> started = new CompletableFuture<>();
  private final CompletableFuture<Void> ended = new CompletableFuture<>();
  private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();
  private volatile @Nullable PartitionAssignment assignment;

  /** Call it on the subscriber's thread. */
  SubscriptionPoller(
      Vertx vertx, Admin admin, ClientOptions client, String topic, SubscribeOptions options) {
    this.admin = admin;
    this.client = client;
    this.topic = topic;
    this.options = options;
    buffer = new RecordBuffer(options.isAutoCommit());
    subscription = new DefaultSubscription(vertx, topic, buffer, this);
    var unused =
        started
            .orTimeout(client.getTimeout().toMillis(), MILLISECONDS)
            .whenComplete(
                (result, timeout) -> {
                  if (timeout != null) {
                    stop();
                  }
                });
  }

  CompletableFuture<Subscription> started() {
    return started;
  }

  /** The future never fails. */
  CompletableFuture<Void> ended() {
    return ended;
  }

  CompletableFuture<Void> commit(Map<Integer, Long> offsets) {
    if (ended.isDone()) {
      return CompletableFuture.failedFuture(ClientErrors.closed("subscription"));
    }
    return buffer.markProcessed(offsets)
        ? tasks.add(() -> Objects.requireNonNull(assignment).commit(offsets.keySet()))
        : CompletableFuture.failedFuture(PartitionAssignment.notOwner());
  }

  CompletableFuture<Void> seek(Position position) {
    return tasks.add(() -> Objects.requireNonNull(assignment).seek(position));
  }

  void stop() {
    buffer.stop();
    tasks.wakeup();
  }

  void fail(Throwable cause) {
    failure.compareAndSet(null, cause);
    stop();
  }

  boolean hasFailed() {
    return failure.get() != null;
  }

  /** Wakes the thread if the buffer has room again. */
  void onBufferDrained() {
    if (!buffer.isFull()) {
      tasks.signal();
    }
  }

  @Override
  public void run() {
    try {
      var topicMonitor = new TopicMonitor(admin, topic);
      OffsetLookup.checkPartitions(topicMonitor.latest(), options.getFrom());
      var bytes = new ByteArrayDeserializer();
      var consumer =
          new KafkaConsumer<>(KafkaClientConfigs.consumer(client, options), bytes, bytes);
      var context =
          new Context(this, consumer, admin, topicMonitor, buffer, tasks, subscription, options);
      PartitionAssignment current =
          options.getGroup() == null
              ? new ManualAssignment(context)
              : new GroupAssignment(context, options.getGroup());
      assignment = current;
      try {
        pollUntilStopped(context, current);
      } catch (RuntimeException e) {
        fail(ClientErrors.translate(e));
      } finally {
        stop();
        current.close();
      }
    } catch (RuntimeException | Error e) {
      fail(ClientErrors.translate(e));
    } finally {
      tasks.close();
      Throwable cause = failure.get();
      started.completeExceptionally(cause == null ? ClientErrors.closed("client") : cause);
      subscription.end(started.isCompletedExceptionally() ? null : cause);
      ended.complete(null);
    }
  }

  private void pollUntilStopped(Context context, PartitionAssignment current) {

    current.start();
    while (!buffer.isStopped()) {
      if (current.hasStarted()) {
        started.complete(subscription);
      }
      tasks.runPending();
      try {
        context.topicMonitor().maybeRefresh();
        current.beforePoll();
        if (!current.isAtEnd()) {
          fetch(context, current);
        } else if (buffer.isEmpty()) {
          return;
        } else {
          tasks.await(POLL_MS);
        }
      } catch (RuntimeException e) {
        // The clients underneath back off by themselves, and a subscription outlasts any outage.
        if (!ClientErrors.translate(e).isRetryable() && !buffer.isStopped()) {
          throw e;
        }
      }
    }
  }

  /** Polls even with a full buffer, since a member that stops polling is removed from its group. */
  private void fetch(Context context, PartitionAssignment current) {
    KafkaConsumer<byte[], byte[]> consumer = context.consumer();
    if (buffer.isFull()) {
      tasks.await(POLL_MS);
    }
    boolean full = buffer.isFull();
    current.setFetching(!full);
    try {
      current.accept(tasks.poll(consumer, full ? 0 : POLL_MS));
    } catch (OffsetOutOfRangeException e) {
      context.topicMonitor().refresh();
      current.skipGaps(e.offsetOutOfRangePartitions());
    }
    subscription.deliverSoon();
  }
}
