package dev.millrace.node;

import static dev.millrace.testing.RawClient.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.BrokerProcess;
import dev.millrace.testing.TestBroker;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Records go in with one client and come out through a consumer group, across a kill -9. */
class MainJobIT {
  private static final int RECORDS = 3000;

  @Test
  void everyRecordIsStoredOnceAndTheGroupResumesWhereItCommitted(@TempDir Path folder) {
    var random = new Random(1);
    List<String> events = IntStream.range(0, RECORDS).mapToObj(n -> event(n, random)).toList();
    try (var broker = new BrokerProcess(folder).set("topics.partitions", "3").start();
        var producer = producer(broker)) {
      send(producer, events.subList(0, 1000)).forEach(TestBroker::get);
      List<ConsumerRecord<String, String>> read = new ArrayList<>();
      consume(broker, read, 500);

      var inDoubt = send(producer, events.subList(1000, 2000));
      broker.kill();
      var whileDown = send(producer, events.subList(2000, RECORDS));
      broker.start();
      inDoubt.forEach(TestBroker::get);
      whileDown.forEach(TestBroker::get);
      consume(broker, read, RECORDS);

      assertThat(read.stream().map(ConsumerRecord::value).sorted().toList()).isEqualTo(events);
      assertThat(read.stream().collect(Collectors.groupingBy(ConsumerRecord::key)).values())
          .allSatisfy(
              ofOneKey -> assertThat(ofOneKey).extracting(ConsumerRecord::value).isSorted());
    }
  }

  private static String event(int number, Random random) {
    return String.format(
        Locale.ROOT,
        "{\"id\":\"q%05d\",\"net\":\"n%d\",\"mag\":%.2f,\"place\":\"%d km N of Ñuñoa\"}",
        number,
        random.nextInt(9),
        random.nextDouble(7),
        random.nextInt(99));
  }

  private static KafkaProducer<String, String> producer(BrokerProcess broker) {
    Map<String, Object> settings =
        Map.of(
            "bootstrap.servers",
            broker.bootstrap(),
            "compression.type",
            "lz4",
            "batch.size",
            1000,
            // Or it forgets the topic while the broker is down, and every send blocks.
            "metadata.recovery.strategy",
            "none");
    return new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
  }

  private static List<Future<RecordMetadata>> send(
      KafkaProducer<String, String> producer, List<String> events) {
    return events.stream()
        .map(event -> producer.send(new ProducerRecord<>("quakes", event.substring(22, 24), event)))
        .toList();
  }

  /** Joins the group, reads until there are that many in all, commits and leaves. */
  private static void consume(
      BrokerProcess broker, List<ConsumerRecord<String, String>> read, int count) {
    Map<String, Object> settings =
        Map.of(
            "bootstrap.servers",
            broker.bootstrap(),
            "group.id",
            "readers",
            "auto.offset.reset",
            "earliest",
            "enable.auto.commit",
            false,
            "max.poll.records",
            100);
    try (var consumer =
        new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
      consumer.subscribe(List.of("quakes"));
      until(
          () -> {
            consumer.poll(Duration.ofMillis(100)).forEach(read::add);
            return read.size() >= count;
          });
      consumer.commitSync();
    }
  }
}
