package dev.millrace.drill;

import static dev.millrace.drill.NodeProcesses.eventually;
import static dev.millrace.testing.TestBroker.get;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.metadata.Topic;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Kills the node that coordinates both a transaction and the group whose offsets are in it. */
@Tag("heavy")
class TransactionsIT {
  private static final String TOPIC = "orders";
  private static final List<TopicPartition> PARTITIONS =
      IntStream.range(0, 3).mapToObj(index -> new TopicPartition(TOPIC, index)).toList();

  @AutoClose private Admin admin;
  @AutoClose private NodeProcesses nodes;

  @Test
  void otherNodesFinishWhatADeadCoordinatorBegan(@TempDir Path folder) {
    nodes = new NodeProcesses(folder);
    nodes.form(1, 2, 3).awaitPreferredLeaders(1, Topic.GROUPS);
    admin = nodes.admin();
    get(admin.createTopics(List.of(new NewTopic(TOPIC, 3, (short) 3))).all());
    try (var producer = producer()) {
      producer.initTransactions();
      int victim = get(admin.describeTransactions(List.of("id")).description("id")).coordinatorId();
      try (var consumer = consumer(nodes.groupOn(victim, "group"))) {
        ConsumerGroupMetadata group = consumer.groupMetadata();
        begin(producer, group, 1);
        producer.commitTransaction();
        begin(producer, group, 2);
        producer.abortTransaction();
        begin(producer, group, 3);

        nodes.get(victim).kill();

        producer.commitTransaction();
        begin(producer, group, 4);
        try (var heir = producer()) {
          heir.initTransactions();
          assertThat(consumer.committed(Set.copyOf(PARTITIONS)).get(PARTITIONS.get(0)).offset())
              .isEqualTo(3);
          begin(heir, group, 5);
          heir.commitTransaction();
        }
        consumer.assign(PARTITIONS);
        consumer.seekToBeginning(PARTITIONS);
        List<String> values = new ArrayList<>();
        eventually(
            "the committed transactions are read whole, and no others",
            () -> {
              consumer.poll(Duration.ofMillis(100)).forEach(record -> values.add(record.value()));
              assertThat(values)
                  .containsExactlyInAnyOrder("1", "1", "1", "3", "3", "3", "5", "5", "5");
            });
      }
    }
  }

  private static void begin(
      KafkaProducer<String, String> producer, ConsumerGroupMetadata group, int number) {
    producer.beginTransaction();
    PARTITIONS.forEach(
        each ->
            get(producer.send(new ProducerRecord<>(TOPIC, each.partition(), null, "" + number))));
    producer.sendOffsetsToTransaction(
        Map.of(PARTITIONS.get(0), new OffsetAndMetadata(number)), group);
  }

  private KafkaProducer<String, String> producer() {
    return new KafkaProducer<>(
        Map.of("bootstrap.servers", nodes.bootstrap(), "transactional.id", "id"),
        new StringSerializer(),
        new StringSerializer());
  }

  private KafkaConsumer<String, String> consumer(String group) {
    return new KafkaConsumer<>(
        Map.of(
            "bootstrap.servers",
            nodes.bootstrap(),
            "group.id",
            group,
            "enable.auto.commit",
            false,
            "isolation.level",
            "read_committed"),
        new StringDeserializer(),
        new StringDeserializer());
  }
}
