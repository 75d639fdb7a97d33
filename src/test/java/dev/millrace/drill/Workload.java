package dev.millrace.drill;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The clients of a drill, and the record of all that was acknowledged or delivered to them. */
final class Workload {
  private final NodeProcesses nodes;
  private final String group;
  private final List<BackgroundClient> writers = new ArrayList<>();
  private final List<WebReader> subscribers = new ArrayList<>();
  private final BackgroundClient producer;
  private final KafkaReader consumer;

  /** Starts a Kafka producer, and a Kafka consumer in the group. */
  Workload(NodeProcesses nodes, String group, String protocol) {
    this.nodes = nodes;
    this.group = group;
    producer = new KafkaWriter(nodes.bootstrap()).start();
    writers.add(producer);
    consumer = new KafkaReader(nodes.bootstrap(), group, protocol);
    consumer.start();
  }

  static void createTopic(RestClient node) {
    node.post(
        "/v1/topics",
        "{'name':'%s','partitions':%d}"
            .formatted(BackgroundClient.TOPIC, BackgroundClient.PARTITIONS));
  }

  WebWriter writeThrough(int node) {
    var writer = new WebWriter(nodes.rest(node), "web" + writers.size());
    writers.add(writer.start());
    return writer;
  }

  void subscribeOn(int node) {
    subscribers.add(WebReader.fromEarliest(nodes.rest(node)));
  }

  void awaitKafkaProgress() {
    producer.awaitProgress();
    consumer.awaitProgress();
  }

  /**
   * Stops the clients. The topic must hold what was acknowledged, once, where it was said to be,
   * and nothing else; and every reader must have seen just that.
   */
  List<StoredRecord> verifyAllRecords(int asked, StoredRecord... alsoAcknowledged) {
    writers.forEach(BackgroundClient::finish);
    List<StoredRecord> acknowledged = new ArrayList<>(List.of(alsoAcknowledged));
    writers.forEach(writer -> acknowledged.addAll(writer.acknowledged));
    List<StoredRecord> log = StoredRecord.readAll(nodes, BackgroundClient.TOPIC);
    assertThat(log).containsExactlyInAnyOrderElementsOf(acknowledged);
    for (int partition : BackgroundClient.partitions()) {
      assertThat(log)
          .filteredOn(each -> each.partition() == partition && each.text().startsWith("kafka-"))
          .map(each -> Integer.parseInt(each.text().substring("kafka-".length())))
          .isSorted();
    }
    subscribers.forEach(subscriber -> subscriber.awaitExactly(log));
    subscribers.forEach(WebReader::close);

    Map<Integer, Long> ends = new TreeMap<>();
    log.forEach(each -> ends.merge(each.partition(), 1L, Long::sum));
    NodeProcesses.eventually(
        "the Kafka consumer has committed the end",
        () -> assertThat(committed(nodes.rest(asked), group)).isEqualTo(ends));
    consumer.finish();
    assertThat(consumer.seen).isEqualTo(new HashSet<>(log));
    return log;
  }

  static Map<Integer, Long> committed(RestClient node, String group) {
    Map<Integer, Long> offsets = new TreeMap<>();
    for (JsonNode each : node.get("/v1/groups/" + group).get("offsets")) {
      offsets.put(each.get("partition").asInt(), each.path("offset").asLong());
    }
    return offsets;
  }
}
