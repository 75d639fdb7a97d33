package dev.millrace.drill;

import static dev.millrace.drill.NodeProcesses.TIMEOUT;
import static dev.millrace.testing.TestBroker.get;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.temporal.ChronoUnit.DAYS;
import static org.apache.kafka.common.IsolationLevel.READ_COMMITTED;
import static org.apache.kafka.common.IsolationLevel.READ_UNCOMMITTED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.testing.BrokerProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TransactionListing;
import org.apache.kafka.clients.admin.TransactionState;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The manual's Streams example, with it and a node killed inside open transactions. */
@Tag("heavy")
class StreamsExampleIT {
  private static final String APPLICATION = "java -cp 'target/lib/*'";
  private static final Path QUAKES = Path.of("src/main/resources/demo/earthquakes.jsonl");
  private static final String COUNTS = "quake-counts";
  private static final List<TopicPartition> OUTPUT =
      IntStream.range(0, 3).mapToObj(index -> new TopicPartition(COUNTS, index)).toList();

  @AutoClose private Admin admin;
  @AutoClose private KafkaProducer<String, String> producer;
  @AutoClose private DocsExample example;
  @AutoClose private NodeProcesses nodes;
  private List<String> quakes;
  private int sent;

  @BeforeEach
  void prepare(@TempDir Path folder) throws IOException {
    quakes = Files.readAllLines(QUAKES);
    example = new DocsExample(Path.of("docs/streams-and-connect.md"), "streams", folder);
    nodes = new NodeProcesses(folder);
    nodes.form(1, 2, 3);
    example.edit("streams.properties", "127.0.0.1:9092", nodes.bootstrap());
    // The earthquakes are sent a few at a time, so that the kills fall among them.
    for (String line : example.shown("./millrace topic create").lines().toList()) {
      if (!line.contains(QUAKES.toString())) {
        millrace(line);
      }
    }
    admin = nodes.admin();
    producer =
        new KafkaProducer<>(
            Map.of("bootstrap.servers", nodes.bootstrap()),
            new StringSerializer(),
            new StringSerializer());
  }

  @Test
  void everyEarthquakeIsCountedOnce() throws IOException {
    example.start(APPLICATION);
    awaitCountsOfNext(300);

    freezeInTransaction();
    example.kill();
    example.start(APPLICATION);
    awaitCountsOfNext(200);

    int coordinator = freezeInTransaction();
    nodes.get(coordinator).kill();
    example.signal("CONT");
    awaitCountsOfNext(200);

    // Once more, so that the state is restored from what outlived the node.
    freezeInTransaction();
    example.kill();
    example.start(APPLICATION);
    awaitCountsOfNext(quakes.size() - sent);

    assertThat(total(read(READ_UNCOMMITTED))).as("with aborted ones").isGreaterThan(quakes.size());
    String watch = example.shown("./millrace consume").replace(" --follow", "");
    assertThat(millrace(watch)).hasLineCount(quakes.size());
  }

  private String millrace(String line) throws IOException {
    List<String> arguments = Stream.of(line.split(" ", -1)).skip(1).toList();
    ProcessBuilder builder = BrokerProcess.command(List.of("-XX:TieredStopAtLevel=1"), arguments);
    builder.environment().put("MILLRACE_SERVER", nodes.bootstrap());
    Process command = builder.start();
    String output = new String(command.getInputStream().readAllBytes(), UTF_8);
    String errors = new String(command.getErrorStream().readAllBytes(), UTF_8);
    assertThat(command.onExit().join().exitValue()).as("%s: %s", line, errors).isZero();
    return output;
  }

  private void awaitCountsOfNext(int count) throws IOException {
    sendQuakes(count);
    await()
        .atMost(TIMEOUT)
        .pollInterval(Duration.ofSeconds(1))
        .failFast(example::checkAlive)
        .untilAsserted(() -> assertThat(total(read(READ_COMMITTED))).isGreaterThanOrEqualTo(sent));
    assertThat(read(READ_COMMITTED)).isEqualTo(countDirectly());
  }

  /** Holds the application with counts written but not committed, and gives the coordinator. */
  private int freezeInTransaction() throws IOException {
    for (int attempt = 0; attempt < 20; attempt++) {
      long before = end(READ_UNCOMMITTED);
      sendQuakes(15);
      await()
          .atMost(TIMEOUT)
          .pollInterval(Duration.ofMillis(10))
          .failFast(example::checkAlive)
          .until(() -> end(READ_UNCOMMITTED) > before);
      example.signal("STOP");
      Optional<String> open =
          get(admin.listTransactions().all()).stream()
              .filter(transaction -> transaction.state() == TransactionState.ONGOING)
              .map(TransactionListing::transactionalId)
              .findAny();
      if (open.isPresent() && end(READ_COMMITTED) < end(READ_UNCOMMITTED)) {
        String id = open.get();
        return get(admin.describeTransactions(List.of(id)).description(id)).coordinatorId();
      }
      example.signal("CONT");
    }
    throw new AssertionError("The application was never caught inside a transaction");
  }

  /** For each network and day, the updates that the earthquakes sent so far must give. */
  private Map<String, List<String>> countDirectly() throws IOException {
    Map<String, JsonNode> regions = new HashMap<>();
    for (JsonNode network :
        example.read("networks.jsonl").lines().map(RestClient::parse).toList()) {
      regions.put(network.get("net").asText(), network.get("region"));
    }
    Map<String, List<String>> updates = new TreeMap<>();
    for (JsonNode quake : quakes.stream().limit(sent).map(RestClient::parse).toList()) {
      String net = quake.get("net").asText();
      Instant day = Instant.ofEpochMilli(quake.get("time").asLong()).truncatedTo(DAYS);
      List<String> ofDay = updates.computeIfAbsent(net + "/" + day, unused -> new ArrayList<>());
      ofDay.add("{\"region\":%s,\"count\":%d}".formatted(regions.get(net), ofDay.size() + 1));
    }
    return updates;
  }

  private Map<String, List<String>> read(IsolationLevel level) {
    Map<String, Object> settings =
        Map.of(
            "bootstrap.servers", nodes.bootstrap(),
            "isolation.level", level.toString(),
            "fetch.max.wait.ms", 50);
    Map<String, List<String>> updates = new TreeMap<>();
    try (var consumer =
        new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
      consumer.assign(OUTPUT);
      consumer.seekToBeginning(OUTPUT);
      Map<TopicPartition, Long> ends = consumer.endOffsets(OUTPUT);
      await()
          .atMost(TIMEOUT)
          .pollInSameThread()
          .until(
              () -> {
                for (var record : consumer.poll(Duration.ofMillis(100))) {
                  updates.computeIfAbsent(record.key(), k -> new ArrayList<>()).add(record.value());
                }
                return OUTPUT.stream().allMatch(each -> consumer.position(each) >= ends.get(each));
              });
    }
    return updates;
  }

  private long end(IsolationLevel level) {
    var latest = OUTPUT.stream().collect(Collectors.toMap(each -> each, k -> OffsetSpec.latest()));
    return get(admin.listOffsets(latest, new ListOffsetsOptions(level)).all()).values().stream()
        .mapToLong(end -> end.offset())
        .sum();
  }

  private void sendQuakes(int count) {
    List<Future<?>> responses = new ArrayList<>();
    for (String line : quakes.subList(sent, sent + count)) {
      String key = RestClient.parse(line).get("id").asText();
      responses.add(producer.send(new ProducerRecord<>("quakes", key, line)));
    }
    responses.forEach(response -> get(response));
    sent += count;
  }

  private static int total(Map<String, List<String>> updates) {
    return updates.values().stream().mapToInt(List::size).sum();
  }
}
