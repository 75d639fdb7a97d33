package dev.millrace.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.millrace.client.MillraceException.Code;
import dev.millrace.embedded.EmbeddedBroker;
import dev.millrace.testing.TestBroker;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.awaitility.core.ThrowingRunnable;

/** An embedded broker, and a client of it. */
final class ClientFixture implements AutoCloseable {
  private static final AtomicInteger NAMES = new AtomicInteger();

  final EmbeddedBroker broker;
  final Vertx vertx = Vertx.vertx(new VertxOptions().setEventLoopPoolSize(2));
  final MillraceClient client;

  ClientFixture(Map<String, String> settings) {
    broker = EmbeddedBroker.start(settings);
    client = get(MillraceClient.connect(vertx, broker.servers()));
  }

  static <T> T get(Future<T> future) {
    return TestBroker.get(future.toCompletionStage().toCompletableFuture());
  }

  /** Checks the code that it fails with, and gives the message. */
  static String fails(Future<?> future, Code code) {
    Throwable failure = get(future.transform(result -> Future.succeededFuture(result.cause())));
    assertThat(failure)
        .isInstanceOfSatisfying(
            MillraceException.class, e -> assertThat(e.code()).as(e.getMessage()).isEqualTo(code));
    return failure.getMessage();
  }

  static void soon(ThrowingRunnable assertion) {
    await()
        .atMost(Duration.ofSeconds(30))
        .pollInterval(Duration.ofMillis(10))
        .untilAsserted(assertion);
  }

  static String name() {
    return "name-" + NAMES.incrementAndGet();
  }

  /** The texts that it delivers from now on. */
  static List<String> texts(Subscription subscription) {
    List<String> texts = new CopyOnWriteArrayList<>();
    subscription.handler(record -> texts.add(record.text()));
    return texts;
  }

  /** A new topic, with these records in its first partition. */
  String topic(int partitions, String... texts) {
    String topic = name();
    get(client.topics().create(topic, new TopicOptions().setPartitions(partitions)));
    send(topic, 0, texts);
    return topic;
  }

  void send(String topic, int partition, String... texts) {
    get(
        Future.all(
            Stream.of(texts)
                .map(text -> client.send(topic, NewRecord.of(text).withPartition(partition)))
                .toList()));
  }

  Subscription subscribe(String topic, SubscribeOptions options) {
    return get(client.subscribe(topic, options));
  }

  List<StoredRecord> readAll(String topic, Position from) {
    return get(
        subscribe(topic, new SubscribeOptions().setFrom(from).setFollow(false))
            .collect(Collectors.toList()));
  }

  List<Long> committed(String group) {
    return get(client.groups().describe(group)).partitions().stream()
        .map(GroupInfo.Partition::offset)
        .toList();
  }

  @Override
  public void close() {
    try (broker) {
      get(client.close());
      get(vertx.close());
    }
  }
}
