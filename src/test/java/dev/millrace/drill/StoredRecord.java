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

/** A record, with the partition and offset that a client was given for it. */
record StoredRecord(int partition, long offset, String text) {
  static StoredRecord of(ConsumerRecord<String, String> record) {
    return new StoredRecord(record.partition(), record.offset(), record.value());
  }

  static StoredRecord of(JsonNode place, String text) {
    return new StoredRecord(place.get("partition").asInt(), place.get("offset").asLong(), text);
  }

  /** The whole topic, as a Kafka consumer reads it. */
  static List<StoredRecord> readAll(NodeProcesses nodes, String topic) {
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
      List<StoredRecord> all = new ArrayList<>();
      NodeProcesses.eventually(
          "all of " + topic + " is read",
          () -> {
            consumer.poll(Duration.ofSeconds(1)).forEach(record -> all.add(of(record)));
            assertThat(partitions.stream().mapToLong(consumer::position).sum()).isEqualTo(total);
          });
      return all;
    }
  }
}
