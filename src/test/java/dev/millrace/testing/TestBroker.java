package dev.millrace.testing;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.config.Config;
import dev.millrace.disk.Disk;
import dev.millrace.disk.RealDisk;
import dev.millrace.node.Node;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** A real node in this JVM, on free loopback ports, and stock clients for it that close with it. */
public final class TestBroker implements AutoCloseable {
  private static final AtomicInteger TOPICS = new AtomicInteger();

  private final Map<String, String> settings = new HashMap<>();
  private final Deque<Runnable> closers = new ArrayDeque<>();
  private Disk disk = new RealDisk();
  private boolean encodeBus;
  private Node node;
  private Admin admin;

  /** Call {@link #start} after any of the {@code with} methods. */
  public TestBroker(Path folder) {
    settings.putAll(
        Map.of(
            "data-dir", folder.toString(), "tcp.port", "0", "http.port", "0", "event-loops", "2"));
  }

  public TestBroker with(String key, Object value) {
    settings.put(key, value.toString());
    return this;
  }

  public TestBroker with(Map<String, String> more) {
    settings.putAll(more);
    return this;
  }

  /** Turns the audit trail off, whose writes would race with the faults that a test plants. */
  public TestBroker withDisk(Disk other) {
    disk = other;
    return with("audit.enabled", false);
  }

  /** Sends every bus message through its wire encoding. */
  public TestBroker withEncodedBus() {
    encodeBus = true;
    return this;
  }

  /** After {@link #stop}, it comes back on the same ports. */
  public TestBroker start() {
    node = Node.start(Config.of(settings), new Node.Parts(disk, encodeBus));
    return with("tcp.port", port()).with("http.port", httpPort());
  }

  public void stop() {
    node.close();
  }

  public void restart() {
    stop();
    start();
  }

  public Node node() {
    return node;
  }

  public int port() {
    return node.tcpAddresses().get(0).port();
  }

  public int httpPort() {
    return node.httpAddress().port();
  }

  public String bootstrap() {
    return "127.0.0.1:" + port();
  }

  public synchronized Admin admin() {
    if (admin == null) {
      admin = Admin.create(clientSettings(Map.of()));
      closers.push(() -> admin.close(Duration.ZERO));
    }
    return admin;
  }

  /** Creates a topic with a new name. Settings are given as key, value, key, value. */
  public String topic(int partitions, String... keysAndValues) {
    Map<String, String> topicSettings = new HashMap<>();
    for (int i = 0; i < keysAndValues.length; i += 2) {
      topicSettings.put(keysAndValues[i], keysAndValues[i + 1]);
    }
    String name = "topic-" + TOPICS.incrementAndGet();
    get(
        admin()
            .createTopics(List.of(new NewTopic(name, partitions, (short) 1).configs(topicSettings)))
            .all());
    return name;
  }

  public synchronized KafkaProducer<String, String> producer(Map<String, ?> more) {
    var producer =
        new KafkaProducer<>(clientSettings(more), new StringSerializer(), new StringSerializer());
    closers.push(() -> producer.close(Duration.ZERO));
    return producer;
  }

  /** It starts at the earliest record and commits only when told, unless {@code more} differs. */
  public synchronized KafkaConsumer<String, String> consumer(Map<String, ?> more) {
    Map<String, Object> all = clientSettings(more);
    all.putIfAbsent("auto.offset.reset", "earliest");
    all.putIfAbsent("enable.auto.commit", false);
    all.putIfAbsent("fetch.max.wait.ms", 100);
    var consumer = new KafkaConsumer<>(all, new StringDeserializer(), new StringDeserializer());
    closers.push(() -> consumer.close(CloseOptions.timeout(Duration.ZERO)));
    return consumer;
  }

  /** A raw connection, for requests that a client library would not send. */
  public synchronized Wire wire() {
    var wire = new Wire(port());
    closers.push(wire::close);
    return wire;
  }

  public synchronized RawClient raw() {
    var client = new RawClient(port());
    closers.push(client::close);
    return client;
  }

  /** Waits for a client's future, and throws what it failed with. */
  public static <T> T get(Future<T> future) {
    try {
      return future.get(30, SECONDS);
    } catch (ExecutionException e) {
      throw e.getCause() instanceof RuntimeException cause ? cause : new IllegalStateException(e);
    } catch (InterruptedException | TimeoutException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Closes the clients that were made so far. */
  public synchronized void closeClients() {
    new ArrayList<>(closers).forEach(Runnable::run);
    closers.clear();
    admin = null;
  }

  @Override
  public void close() {
    try {
      closeClients();
    } finally {
      stop();
    }
  }

  private Map<String, Object> clientSettings(Map<String, ?> more) {
    Map<String, Object> all = new HashMap<>(more);
    all.putIfAbsent("bootstrap.servers", bootstrap());
    all.putIfAbsent("reconnect.backoff.max.ms", 100);
    all.putIfAbsent("metric.reporters", "");
    return all;
  }
}
