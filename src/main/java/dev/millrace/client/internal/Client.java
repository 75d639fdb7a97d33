package dev.millrace.client.internal;

import dev.millrace.client.ClientOptions;
import dev.millrace.client.Groups;
import dev.millrace.client.MillraceClient;
import dev.millrace.client.NewRecord;
import dev.millrace.client.Place;
import dev.millrace.client.SubscribeOptions;
import dev.millrace.client.Subscription;
import dev.millrace.client.Topics;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.streams.WriteStream;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.clients.admin.Admin;
import org.jspecify.annotations.Nullable;

/** Puts the client's parts together, and takes them apart in order. */
public final class Client implements MillraceClient {
  private static final int MAX_PROBE_MS = 10_000;

  private final Vertx vertx;
  private final ClientOptions options;
  private final Admin admin;
  private final Management management;
  private final Sender sender;
  private final Set<Reader> readers = ConcurrentHashMap.newKeySet();
  private @Nullable CompletableFuture<Void> closed;

  private Client(Vertx vertx, ClientOptions options, Admin admin) {
    this.vertx = vertx;
    this.options = options;
    this.admin = admin;
    management = new Management(vertx, admin);
    sender = new Sender(options);
  }

  public static Future<MillraceClient> connect(Vertx vertx, ClientOptions options) {
    return Callers.answer(vertx, Threads.supply("millrace-connect", () -> open(vertx, options)));
  }

  private static MillraceClient open(Vertx vertx, ClientOptions options) {
    // The probe knows nothing of TLS that is set up through properties.
    if (options.getProperties().keySet().stream()
        .noneMatch(name -> name.matches("(ssl|security)\\..*"))) {
      Probe.check(options, Math.min(MAX_PROBE_MS, KafkaSettings.timeoutMs(options)));
    }
    Admin admin = Admin.create(KafkaSettings.admin(options));
    try {
      Probe.signIn(admin, options);
    } catch (RuntimeException e) {
      admin.close(Duration.ZERO);
      throw e;
    }
    return new Client(vertx, options, admin);
  }

  @Override
  public Future<Place> send(String topic, NewRecord record) {
    return Callers.answer(vertx, sender.send(Objects.requireNonNull(topic, "topic"), record));
  }

  @Override
  public WriteStream<NewRecord> writer(String topic) {
    return new RecordWriter(vertx, sender, Objects.requireNonNull(topic, "topic"));
  }

  @Override
  public synchronized Future<Subscription> subscribe(String topic, SubscribeOptions wanted) {
    Objects.requireNonNull(topic, "topic");
    if (wanted.getGroup() != null && !wanted.isFollow()) {
      throw new IllegalArgumentException("A member of a group always follows its topic");
    }
    if (closed != null) {
      return Callers.answer(vertx, CompletableFuture.failedFuture(Failures.closed("client")));
    }
    var reader = new Reader(vertx, admin, options, topic, new SubscribeOptions(wanted));
    readers.add(reader);
    var unused = reader.ended().thenRun(() -> readers.remove(reader));
    Threads.start("millrace-subscription-" + topic, reader);
    return Callers.answer(vertx, reader.started());
  }

  @Override
  public Topics topics() {
    return management.topics();
  }

  @Override
  public Groups groups() {
    return management.groups();
  }

  @Override
  public synchronized Future<Void> close() {
    if (closed == null) {
      List<Reader> open = List.copyOf(readers);
      open.forEach(Reader::stop);
      closed =
          CompletableFuture.runAsync(
              () -> finish(open), task -> Threads.start("millrace-close", task));
    }
    return Callers.answer(vertx, closed);
  }

  /** Subscriptions go first, because their handlers may still have something to send. */
  private void finish(List<Reader> open) {
    try {
      open.forEach(reader -> reader.ended().join());
      management.refuseMore();
      sender.close();
      management.finish(options.getTimeout());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      admin.close(Duration.ZERO);
    }
  }
}
