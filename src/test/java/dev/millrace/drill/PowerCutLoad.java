package dev.millrace.drill;

import static dev.millrace.drill.NodeProcesses.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.TestBroker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * Stock clients that write, commit and read until the power is cut, and a ledger of what they were
 * told. They end with the cut, so that no retry can hide a loss.
 */
final class PowerCutLoad implements AutoCloseable {
  static final int PARTITIONS = 3;
  static final String PLAIN = "plain";
  static final String UNSYNCED = "unsynced";
  static final List<String> TRANSACTIONAL = List.of("transactional", "transactional-unsynced");
  static final TopicPartition COMMITTED = new TopicPartition(PLAIN, 0);

  private static final int ABORT_EVERY = 4;

  record Place(String topic, int partition, long offset) {
    static Place of(ConsumerRecord<?, ?> record) {
      return new Place(record.topic(), record.partition(), record.offset());
    }
  }

  /** What is in each place, by one client's account. */
  final Map<String, Map<Place, String>> recordsByClient = new ConcurrentHashMap<>();

  /**
   * By group. A transactional id has a group of its name, and commits its transactions' numbers.
   */
  final Map<String, Long> commits = new ConcurrentHashMap<>();

  final List<String> transactionalIds;
  private final String bootstrap;
  private final String round;
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final List<Future<?>> clients = new ArrayList<>();
  private volatile boolean isRecording = true;

  PowerCutLoad(String bootstrap, String round, List<String> acks) {
    this.bootstrap = bootstrap;
    this.round = round;
    transactionalIds = List.of("first-" + round, "second-" + round);
    acks.forEach(each -> start("acks=" + each, ledger -> write(PLAIN, each, ledger)));
    start(UNSYNCED, ledger -> write(UNSYNCED, "all", ledger));
    List.of("read_committed", "read_uncommitted")
        .forEach(isolation -> start(isolation, ledger -> read(isolation, ledger)));
    transactionalIds.forEach(id -> start(id, () -> transact(id)));
    start("plain-" + round, () -> commit("plain-" + round));
  }

  static boolean isAborted(long transaction) {
    return transaction % ABORT_EVERY == 0;
  }

  static List<TopicPartition> partitionsOf(List<String> topics) {
    return topics.stream()
        .flatMap(
            topic -> IntStream.range(0, PARTITIONS).mapToObj(n -> new TopicPartition(topic, n)))
        .toList();
  }

  /** Waits until every client has got well under way, and then stops the ledger. */
  void recordAWhile() {
    eventually(
        "every client is under way",
        () -> {
          clients.stream().filter(Future::isDone).forEach(TestBroker::get);
          assertThat(commits.values()).allMatch(commit -> commit > 20);
          assertThat(recordsByClient.values().stream().map(Map::size))
              .allMatch(count -> count > 2000);
        });
    isRecording = false;
  }

  KafkaProducer<String, String> producer(String key, String value) {
    return new KafkaProducer<>(
        Map.of("bootstrap.servers", bootstrap, "linger.ms", 0, key, value),
        new StringSerializer(),
        new StringSerializer());
  }

  KafkaConsumer<String, String> consumer(String group, String isolation) {
    return new KafkaConsumer<>(
        Map.of(
            "bootstrap.servers",
            bootstrap,
            "group.id",
            group,
            "enable.auto.commit",
            false,
            "auto.offset.reset",
            "earliest",
            "isolation.level",
            isolation),
        new StringDeserializer(),
        new StringDeserializer());
  }

  @Override
  public void close() {
    threads.shutdownNow();
    eventually("the clients have ended", () -> assertThat(threads.isTerminated()).isTrue());
  }

  private void start(String group, Runnable client) {
    commits.put(group, 0L);
    clients.add(threads.submit(client));
  }

  private void start(String name, Consumer<Map<Place, String>> client) {
    Map<Place, String> ledger = new ConcurrentHashMap<>();
    recordsByClient.put(name, ledger);
    clients.add(threads.submit(() -> client.accept(ledger)));
  }

  private <K, V> void note(Map<K, V> ledger, K key, V value) {
    if (isRecording) {
      ledger.put(key, value);
    }
  }

  private void write(String topic, String acks, Map<Place, String> ledger) {
    var producer = producer("acks", acks);
    try {
      for (int n = 0; !threads.isShutdown(); n++) {
        String value = round + "/" + acks + "/" + n;
        var unused =
            producer.send(
                new ProducerRecord<>(topic, n % PARTITIONS, null, value),
                (stored, failure) -> {
                  // Only the last moments before the cut can be lost, which a slow cut would miss.
                  if (failure == null && (isRecording || topic.equals(UNSYNCED))) {
                    ledger.put(new Place(topic, stored.partition(), stored.offset()), value);
                  }
                });
        LockSupport.parkNanos(500_000);
      }
    } finally {
      abandon(() -> producer.close(Duration.ZERO));
    }
  }

  private void transact(String id) {
    var producer = producer("transactional.id", id);
    try (var group = consumer(id, "read_committed")) {
      producer.initTransactions();
      for (long n = 1; !threads.isShutdown(); n++) {
        producer.beginTransaction();
        for (TopicPartition to : partitionsOf(TRANSACTIONAL)) {
          var unused =
              producer.send(new ProducerRecord<>(to.topic(), to.partition(), id, Long.toString(n)));
        }
        producer.sendOffsetsToTransaction(
            Map.of(COMMITTED, new OffsetAndMetadata(n)), group.groupMetadata());
        if (isAborted(n)) {
          producer.flush();
          producer.abortTransaction();
        } else {
          producer.commitTransaction();
          note(commits, id, n);
        }
      }
    } finally {
      abandon(() -> producer.close(Duration.ZERO));
    }
  }

  private void commit(String group) {
    var consumer = consumer(group, "read_committed");
    try {
      for (long n = 1; !threads.isShutdown(); n++) {
        consumer.commitSync(Map.of(COMMITTED, new OffsetAndMetadata(n)));
        note(commits, group, n);
      }
    } finally {
      abandon(() -> consumer.close(CloseOptions.timeout(Duration.ZERO)));
    }
  }

  private void read(String isolation, Map<Place, String> ledger) {
    var consumer = consumer("reader", isolation);
    try {
      List<TopicPartition> partitions = new ArrayList<>(partitionsOf(TRANSACTIONAL));
      partitions.addAll(partitionsOf(List.of(PLAIN)));
      consumer.assign(partitions);
      consumer.seekToEnd(partitions);
      while (!threads.isShutdown()) {
        consumer
            .poll(Duration.ofMillis(100))
            .forEach(record -> note(ledger, Place.of(record), record.value()));
      }
    } finally {
      abandon(() -> consumer.close(CloseOptions.timeout(Duration.ZERO)));
    }
  }

  /** A client that is closed by an interrupted thread leaves its own threads running. */
  private static void abandon(Runnable close) {
    Thread.interrupted();
    close.run();
  }
}
