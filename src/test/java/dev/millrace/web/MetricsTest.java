package dev.millrace.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.testing.TestBroker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

class MetricsTest extends WebTestBase {
  private static final Pattern NAME = Pattern.compile("\\b(millrace|vertx|jvm|process)_\\w+");

  @Test
  void trafficIsCountedByTopicUntilTheTopicIsDeleted() {
    String topic = topicOf(2, 10);
    String idle = broker.topic(1);
    String label = "{topic=\"" + topic + "\"}";
    assertThat(scrape()).containsEntry("millrace_topic_records_out_total" + label, 0.0);
    http.get("/v1/topics/" + topic + "/records").json(200);

    double bytes =
        http.get("/v1/topics/" + topic).json(200).get("logs").findValues("bytes").stream()
            .mapToDouble(each -> each.asDouble())
            .sum();
    assertThat(bytes).isPositive();
    assertThat(scrape())
        .containsEntry("millrace_topic_records_in_total" + label, 10.0)
        .containsEntry("millrace_topic_records_out_total" + label, 10.0)
        .containsEntry("millrace_topic_bytes_in_total" + label, bytes)
        .containsEntry("millrace_topic_bytes_out_total" + label, bytes)
        .containsEntry("millrace_topic_size_bytes" + label, bytes)
        .containsEntry("millrace_topic_records_in_total{topic=\"" + idle + "\"}", 0.0);

    http.recreate(topic);
    assertThat(scrape()).containsEntry("millrace_topic_records_in_total" + label, 0.0);
    http.call("DELETE", "/v1/topics/" + topic, null);
    assertThat(scrape().keySet()).noneMatch(series -> series.contains(label));
  }

  @Test
  void theDisksRoomIsWithinItsSize() {
    Map<String, Double> series = scrape();
    assertThat(series.get("millrace_disk_free_bytes"))
        .isBetween(1.0, series.get("millrace_disk_size_bytes"));
  }

  @Test
  void aGroupShowsItsStandbysAndItsLag() {
    String topic = topicOf(1, 10);
    TestWebSocketClient active = client().subscribe(topic, "'group':'watched','credit':4");
    active.expect("assigned");
    active.take(4);
    active.send("commit", "'offsets':{'0':4}").expect("committed");
    client().subscribe(topic, "'group':'watched'").expect("assigned");

    assertThat(scrape())
        .containsEntry("millrace_group_members{group=\"watched\"}", 2.0)
        .containsEntry("millrace_group_standbys{group=\"watched\"}", 1.0)
        .containsEntry("millrace_group_lag{group=\"watched\",topic=\"" + topic + "\"}", 6.0);
  }

  @Test
  void aGroupsNameStaysTextAndGoesWithTheGroup() {
    String topic = topicOf(1, 3);
    String group = "odd\"} 1\nforged \\";
    var offsets = Map.of(new TopicPartition(topic, 0), new OffsetAndMetadata(1));
    TestBroker.get(broker.admin().alterConsumerGroupOffsets(group, offsets).all());
    assertThat(scrape())
        .containsEntry(
            "millrace_group_lag{group=\"odd\\\"} 1\\nforged \\\\\",topic=\"" + topic + "\"}", 2.0);

    TestBroker.get(broker.admin().deleteConsumerGroups(List.of(group)).all());
    assertThat(scrape().keySet()).noneMatch(series -> series.contains("forged"));
  }

  @Test
  void eachKafkaRequestIsTimedUnderItsCall() {
    String produces = "millrace_tcp_request_seconds_count{call=\"Produce\"}";
    double before = scrape().getOrDefault(produces, 0.0);
    produceByKafka(3);
    assertThat(scrape()).containsEntry(produces, before + 3);
    assertThat(scrape().get(produces.replace("count", "sum"))).isPositive();
  }

  @Test
  void webSocketsAreCountedWhileTheyAreOpen() {
    String open = "vertx_http_server_active_ws_connections";
    TestWebSocketClient client = client();
    await().untilAsserted(() -> assertThat(scrape()).containsEntry(open, 1.0));
    client.close();
    await().untilAsserted(() -> assertThat(scrape()).containsEntry(open, 0.0));
  }

  @Test
  void madeUpMethodsMakeNoSeriesOfTheirOwn() {
    http.call("BREW", "/v1/topics", null);
    assertThat(scrape().keySet())
        .anyMatch(series -> series.contains("method=\"other\""))
        .noneMatch(series -> series.contains("BREW"));
  }

  @Test
  void theDashboardTheAlertsAndTheManualNameOnlyWhatIsServed() throws IOException {
    produceByKafka(1);
    client().subscribe(topicOf(1, 1), "'group':'named'").expect("assigned");
    var dashboard = new ObjectMapper().readTree(Path.of("conf/grafana-dashboard.json").toFile());
    Set<String> charted = names(dashboard.findValuesAsText("expr").toString());
    Set<String> documented = names(Files.readString(Path.of("docs/operations.md")));

    Set<String> series = scrape().keySet();
    assertThat(charted).hasSizeGreaterThan(15).isSubsetOf(names(series.toString()));
    assertThat(names(Files.readString(Path.of("conf/prometheus-alerts.yaml"))))
        .hasSizeGreaterThan(7)
        .isSubsetOf(names(series.toString()));
    Set<String> served =
        names(series.toString().replaceAll("_seconds_(bucket|count|sum|max)", "_seconds"));
    assertThat(documented).isSubsetOf(served);
    assertThat(served).filteredOn(name -> name.startsWith("millrace_")).isSubsetOf(documented);
  }

  private void produceByKafka(int requests) {
    String topic = broker.topic(1);
    var producer = broker.producer(Map.of());
    for (int i = 0; i < requests; i++) {
      TestBroker.get(producer.send(new ProducerRecord<>(topic, "timed")));
    }
  }

  private static Set<String> names(String text) {
    return NAME.matcher(text).results().map(MatchResult::group).collect(Collectors.toSet());
  }

  private Map<String, Double> scrape() {
    return http.get("/metrics")
        .response()
        .body()
        .lines()
        .filter(line -> !line.startsWith("#"))
        .collect(
            Collectors.toMap(
                line -> line.substring(0, line.lastIndexOf(' ')),
                line -> Double.valueOf(line.substring(line.lastIndexOf(' ')))));
  }
}
