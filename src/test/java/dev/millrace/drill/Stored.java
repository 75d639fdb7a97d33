package dev.millrace.drill;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;

/** A record, and the place where someone was told that it is. */
record Stored(int partition, long offset, String text) {
  static Stored of(ConsumerRecord<String, String> record) {
    return new Stored(record.partition(), record.offset(), record.value());
  }

  static Stored of(JsonNode place, String text) {
    return new Stored(place.get("partition").asInt(), place.get("offset").asLong(), text);
  }

  /** The whole topic, as a Kafka consumer reads it. */
  static List<Stored> readAll(Nodes nodes, String topic) {
    Map<String, Object> settings =
        Map.of(
            "bootstrap.servers",
            nodes.bootstrap(),
            "auto.offset.reset",
            "earliest",
            "fetch.max.wait.ms",
            50);
    try (var consumer =
        new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
      List<TopicPartition> partitions =
          consumer.partitionsFor(topic).stream()
              .map(each -> new TopicPartition(topic, each.partition()))
              .toList();
      consumer.assign(partitions);
      long total = consumer.endOffsets(partitions).values().stream().mapToLong(end -> end).sum();
      List<Stored> all = new ArrayList<>();
      Nodes.eventually(
          "all of " + topic + " is read",
          () -> {
            consumer.poll(Duration.ofSeconds(1)).forEach(record -> all.add(of(record)));
            assertThat((long) all.size()).isEqualTo(total);
          });
      return all;
    }
  }
}
