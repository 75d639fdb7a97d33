package dev.millrace.kafka.records;

import static dev.millrace.testing.TestBroker.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.millrace.metadata.Topic;
import dev.millrace.testing.TestBroker;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CompactedTopicsTest {
  @TempDir static Path folder;
  private static TestBroker broker;

  @BeforeAll
  static void start() {
    broker = new TestBroker(folder).start();
  }

  @AfterAll
  static void stop() {
    broker.close();
  }

  @Test
  void readersGetEachKeysLastValueAndPastTheGapsAlsoAfterARestart() {
    String topic =
        broker.topic(
            1,
            "cleanup.policy",
            "compact",
            "max.compaction.lag.ms",
            "1",
            "delete.retention.ms",
            "0");
    var producer = broker.producer(Map.of("compression.type", "lz4", "linger.ms", 100));
    var sent =
        IntStream.range(0, 300)
            .mapToObj(n -> producer.send(new ProducerRecord<>(topic, "k" + n % 3, "v" + n)))
            .toList();
    sent.forEach(TestBroker::get);
    get(producer.send(new ProducerRecord<>(topic, "k2", null)));

    await()
        .atMost(Duration.ofSeconds(30))
        .untilAsserted(
            () -> assertThat(read(topic, 0, 301)).containsExactly("297 v297", "298 v298"));
    assertThat(read(topic, 100, 301)).containsExactly("297 v297", "298 v298");
    assertThat(read(topic, 299, 301)).isEmpty();

    broker.restart();
    assertThat(
            get(broker.admin().describeProducers(List.of(new TopicPartition(topic, 0))).all())
                .values())
        .singleElement()
        .satisfies(
            state -> assertThat(state.activeProducers().get(0).lastSequence()).isEqualTo(300));
    var next = producer.send(new ProducerRecord<>(topic, "k3", "new"));
    producer.flush();
    assertThat(get(next).offset()).isEqualTo(301);
    assertThat(broker.raw().firstOffsetOfClassicFetch(topic, 299)).isEqualTo(301);
  }

  @Test
  void aRecordWithoutAKeyIsRefused() throws IOException, InterruptedException {
    String topic = broker.topic(1, "cleanup.policy", "compact,delete");

    assertThatThrownBy(() -> get(broker.producer(Map.of()).send(new ProducerRecord<>(topic, "v"))))
        .isInstanceOf(InvalidRecordException.class)
        .hasMessageContaining("no key");
    var request =
        HttpRequest.newBuilder(
                URI.create(
                    "http://127.0.0.1:"
                        + broker.httpPort()
                        + "/v1/topics/%s/records".formatted(topic)))
            .header("Content-Type", "application/json")
            .POST(
                HttpRequest.BodyPublishers.ofString(
                    "{\"records\":[{\"key\":\"k\",\"value\":1},{\"value\":2}]}"));
    var response =
        HttpClient.newHttpClient().send(request.build(), HttpResponse.BodyHandlers.ofString());
    assertThat(response.statusCode()).isEqualTo(400);
    assertThat(response.body()).contains("Record 1 has no key");
  }

  @Test
  void recordsAreDeletedOnlyIfThePolicyIncludesDelete() {
    assertThatThrownBy(() -> deleteFirst(broker.topic(1, "cleanup.policy", "compact")))
        .isInstanceOf(PolicyViolationException.class);
    assertThat(deleteFirst(broker.topic(1, "cleanup.policy", "delete, compact"))).isEqualTo(1);
  }

  @Test
  void theLagsMustNotContradictEachOther() {
    assertThatThrownBy(
            () -> broker.topic(1, "min.compaction.lag.ms", "2", "max.compaction.lag.ms", "1"))
        .isInstanceOf(InvalidConfigurationException.class);
  }

  @Test
  void theGroupsLogStaysSmallUnderCommitsAndLoadsTheLastOnes() {
    String topic = broker.topic(10);
    var consumer = broker.consumer(Map.of("group.id", "busy"));
    var once = new TopicPartition(broker.topic(1), 0);
    consumer.commitSync(Map.of(once, new OffsetAndMetadata(7)));
    Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
    for (int n = 1; n <= 150; n++) {
      for (int partition = 0; partition < 10; partition++) {
        offsets.put(
            new TopicPartition(topic, partition), new OffsetAndMetadata(n, "m".repeat(4000)));
      }
      consumer.commitSync(offsets);
    }

    await()
        .atMost(Duration.ofSeconds(30))
        .ignoreExceptions()
        .until(() -> groupsLogBytes() < 1_500_000);
    broker.restart();
    offsets.put(once, new OffsetAndMetadata(7));
    assertThat(get(broker.admin().listConsumerGroupOffsets("busy").partitionsToOffsetAndMetadata()))
        .isEqualTo(offsets);
  }

  private static long groupsLogBytes() throws IOException {
    try (Stream<Path> files = Files.walk(folder)) {
      long bytes =
          files
              .filter(
                  path ->
                      path.toString().contains(Topic.GROUPS) && path.toString().endsWith(".log"))
              .mapToLong(path -> path.toFile().length())
              .sum();
      assertThat(bytes).isPositive();
      return bytes;
    }
  }

  private static long deleteFirst(String topic) {
    get(broker.producer(Map.of()).send(new ProducerRecord<>(topic, "k", "v")));
    var partition = new TopicPartition(topic, 0);
    var result = broker.admin().deleteRecords(Map.of(partition, RecordsToDelete.beforeOffset(1)));
    return get(result.lowWatermarks().get(partition)).lowWatermark();
  }

  private static List<String> read(String topic, long from, long end) {
    var partition = new TopicPartition(topic, 0);
    var consumer = broker.consumer(Map.of());
    consumer.assign(List.of(partition));
    consumer.seek(partition, from);
    List<String> records = new ArrayList<>();
    await()
        .pollInSameThread()
        .pollInterval(Duration.ofMillis(1))
        .until(
            () -> {
              consumer
                  .poll(Duration.ofMillis(50))
                  .forEach(each -> records.add(each.offset() + " " + each.value()));
              return consumer.position(partition) == end;
            });
    return records;
  }
}
