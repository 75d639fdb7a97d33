package dev.millrace.bench;

import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.security.scram.ScramLoginModule;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** The broker under load, and stock clients for it. */
final class Target implements AutoCloseable {
  /** With auth.required: the password of the user admin, and the secret of tokens. Else empty. */
  static final String SECRET = System.getenv().getOrDefault("BENCH_SECRET", "");

  final Processes processes;
  final Admin admin;

  private final String bootstrap;
  private final String http;
  private final short replicas;

  Target(String bootstrap, String http, short replicas, Processes processes) {
    this.bootstrap = bootstrap;
    this.http = http;
    this.replicas = replicas;
    this.processes = processes;
    admin = Admin.create(clientSettings(Map.of()));
  }

  /** An earthquake report of about 200 bytes. */
  byte[] line(int number) {
    return Earthquakes.line(number);
  }

  InetSocketAddress httpAddress() {
    return address(http);
  }

  InetSocketAddress tcpAddress() {
    return address(bootstrap.split(",", 2)[0]);
  }

  /** Settings are NAME=VALUE. Gives each partition's leader, once all of them answer. */
  List<Node> create(String topic, int partitions, String... settings) throws Exception {
    Map<String, String> topicSettings =
        Stream.of(settings)
            .map(it -> it.split("=", 2))
            .collect(Collectors.toMap(it -> it[0], it -> it[1]));
    admin
        .createTopics(List.of(new NewTopic(topic, partitions, replicas).configs(topicSettings)))
        .all()
        .get();
    for (int attempt = 1; ; attempt++) {
      try {
        expectRecords(topic, partitions, 0);
        return admin
            .describeTopics(List.of(topic))
            .allTopicNames()
            .get()
            .get(topic)
            .partitions()
            .stream()
            .map(partition -> partition.leader())
            .toList();
      } catch (ExecutionException notYetKnown) {
        if (attempt == 100) throw notYetKnown;
        Thread.sleep(100);
      }
    }
  }

  void expectRecords(String topic, int partitions, long expected) throws Exception {
    Map<TopicPartition, OffsetSpec> ends = new HashMap<>();
    all(topic, partitions).forEach(partition -> ends.put(partition, OffsetSpec.latest()));
    long stored =
        admin.listOffsets(ends).all().get().values().stream().mapToLong(end -> end.offset()).sum();
    if (stored != expected)
      throw new IllegalStateException(expected + " acknowledged, " + stored + " stored");
  }

  KafkaProducer<byte[], byte[]> producer(Map<String, String> settings) {
    return new KafkaProducer<>(
        clientSettings(settings), new ByteArraySerializer(), new ByteArraySerializer());
  }

  KafkaConsumer<byte[], byte[]> consumer(Map<String, String> settings) {
    return new KafkaConsumer<>(
        clientSettings(settings), new ByteArrayDeserializer(), new ByteArrayDeserializer());
  }

  void delete(String topic) throws Exception {
    admin.deleteTopics(List.of(topic)).all().get();
  }

  static List<TopicPartition> all(String topic, int partitions) {
    return IntStream.range(0, partitions).mapToObj(n -> new TopicPartition(topic, n)).toList();
  }

  @Override
  public void close() {
    admin.close();
  }

  private Map<String, Object> clientSettings(Map<String, String> settings) {
    Map<String, Object> all = new HashMap<>(settings);
    all.put("bootstrap.servers", bootstrap);
    if (!SECRET.isEmpty()) {
      all.put("security.protocol", "SASL_PLAINTEXT");
      all.put("sasl.mechanism", "SCRAM-SHA-256");
      all.put(
          "sasl.jaas.config",
          ScramLoginModule.class.getName()
              + " required username=\"admin\" password=\""
              + SECRET
              + "\";");
    }
    return all;
  }

  static InetSocketAddress address(String hostAndPort) {
    String[] parts = hostAndPort.split(":", 2);
    return new InetSocketAddress(parts[0], Integer.parseInt(parts[1]));
  }
}
