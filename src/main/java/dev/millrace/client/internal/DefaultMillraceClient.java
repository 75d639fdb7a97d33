package dev.millrace.client.internal;

import dev.millrace.client.ClientOptions;
import dev.millrace.client.Groups;
import dev.millrace.client.MillraceClient;
import dev.millrace.client.NewRecord;
import dev.millrace.client.Place;
import dev.millrace.client.StoredRecord;
import dev.millrace.client.SubscribeOptions;
import dev.millrace.client.Subscription;
import dev.millrace.client.Topics;
import dev.millrace.client.View;
import dev.millrace.client.ViewOptions;
import dev.millrace.client.internal.common.ClientErrors;
import dev.millrace.client.internal.common.DaemonThreads;
import dev.millrace.client.internal.common.KafkaClientConfigs;
import dev.millrace.client.internal.common.VertxFutures;
import dev.millrace.client.internal.view.AsyncViews;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.streams.WriteStream;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.clients.admin.Admin;
import org.jspecify.annotations.Nullable;

/** Creates the client's parts, and closes them in order. */
public final class DefaultMillraceClient implements MillraceClient {
  private static final int MAX_PROBE_MS = 10_000;

  private final Vertx vertx;
  private final ClientOptions options;
  private final Admin admin;
  private final AsyncAdmin asyncAdmin;
  private final AsyncProducer producer;
  private final AsyncViews views;
  private final Set<SubscriptionPoller> pollers = ConcurrentHashMap.newKeySet();
  private @Nullable CompletableFuture<Void> closed;

  private DefaultMillraceClient(Vertx vertx, ClientOptions options, Admin admin) {
    this.vertx = vertx;
    this.options = options;
    this.admin = admin;
    asyncAdmin = new AsyncAdmin(vertx, admin, options);
    producer = new AsyncProducer(options);
    views = new AsyncViews(vertx, options);
  }

  public static Future<MillraceClient> connect(Vertx vertx, ClientOptions options) {
    return VertxFutures.onCallerContext(
        vertx, DaemonThreads.supply("millrace-connect", () -> open(vertx, options)));
  }

  private static MillraceClient open(Vertx vertx, ClientOptions options) {
    // The probe knows nothing of TLS that is set up through properties.
    if (options.getProperties().keySet().stream()
        .noneMatch(name -> name.matches("(ssl|security)\\..*"))) {
      BrokerProbe.check(options, Math.min(MAX_PROBE_MS, KafkaClientConfigs.timeoutMs(options)));
    }
    Admin admin = Admin.create(KafkaClientConfigs.admin(options));
    try {
      BrokerProbe.signIn(admin, options);
    } catch (RuntimeException e) {
      admin.close(Duration.ZERO);
      throw e;
    }
    return new DefaultMillraceClient(vertx, options, admin);
  }

  @Override
  public Future<Place> send(String topic, NewRecord record) {
    return VertxFutures.onCallerContext(
        vertx, producer.send(Objects.requireNonNull(topic, "topic"), record));
  }

  @Override
  public WriteStream<NewRecord> writer(String topic) {
    return new RecordWriter(vertx, producer, Objects.requireNonNull(topic, "topic"));
  }

  @Override
  public synchronized Future<Subscription> subscribe(String topic, SubscribeOptions wanted) {
    Objects.requireNonNull(topic, "topic");
    if (wanted.getGroup() != null && !wanted.isFollow()) {
      throw new IllegalArgumentException("A member of a group always follows its topic");
    }
    if (closed != null) {
      return VertxFutures.onCallerContext(
          vertx, CompletableFuture.failedFuture(ClientErrors.closed("client")));
    }
    var poller = new SubscriptionPoller(vertx, admin, options, topic, new SubscribeOptions(wanted));
    pollers.add(poller);
    var unused = poller.ended().thenRun(() -> pollers.remove(poller));
    DaemonThreads.start("millrace-subscription-" + topic, poller);
    return VertxFutures.onCallerContext(vertx, poller.started());
  }

  @Override
  public Future<Optional<StoredRecord>> get(String topic, Buffer key) {
    return views.get(Objects.requireNonNull(topic, "topic"), key.getBytes());
  }

  @Override
  public Future<View> view(String topic, ViewOptions wanted) {
    return views.view(Objects.requireNonNull(topic, "topic"), wanted);
  }

  @Override
  public Topics topics() {
    return asyncAdmin.topics();
  }

  @Override
  public Groups groups() {
    return asyncAdmin.groups();
  }

  @Override
  public synchronized Future<Void> close() {
    if (closed == null) {
      List<SubscriptionPoller> open = List.copyOf(pollers);
      open.forEach(SubscriptionPoller::stop);
      views.shutdown();
      closed =
          CompletableFuture.runAsync(
              () -> shutDown(open), task -> DaemonThreads.start("millrace-close", task));
    }
    return VertxFutures.onCallerContext(vertx, closed);
  }

  /** Subscriptions go first, because their handlers may still have something to send. */
  private void shutDown(List<SubscriptionPoller> open) {
    try {
      open.forEach(poller -> poller.ended().join());
      asyncAdmin.shutdown();
      producer.close();
      asyncAdmin.awaitTermination(options.getTimeout());
      views.awaitTermination();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      admin.close(Duration.ZERO);
    }
  }
}
