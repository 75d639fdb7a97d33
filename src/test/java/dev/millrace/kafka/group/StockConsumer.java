package dev.millrace.kafka.group;

import static org.awaitility.Awaitility.await;

import dev.millrace.testing.TestBroker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;

/** Kafka's Java consumer as a group's member, which remembers what it read and what it lost. */
final class StockConsumer implements ConsumerRebalanceListener {
  enum Protocol {
    EAGER(Map.of("heartbeat.interval.ms", 100)),
    COOPERATIVE(
        Map.of(
            "heartbeat.interval.ms",
            100,
            "partition.assignment.strategy",
            CooperativeStickyAssignor.class.getName())),
    BROKER_ASSIGNED(Map.of("group.protocol", "consumer"));

    @SuppressWarnings("ImmutableEnumChecker") // Map.of is immutable.
    private final Map<String, ?> settings;

    Protocol(Map<String, ?> settings) {
      this.settings = settings;
    }
  }

  final KafkaConsumer<String, String> client;
  final List<String> values = new ArrayList<>();
  final List<TopicPartition> givenUp = new ArrayList<>();

  /** Further settings are given as key, value, key, value. */
  StockConsumer(TestBroker broker, Protocol protocol, String groupId, String... more) {
    Map<String, Object> settings = new HashMap<>(protocol.settings);
    settings.putAll(
        Map.of("group.id", groupId, "metadata.max.age.ms", 200, "retry.backoff.ms", 20));
    // Else a client that lost every connection forgets its metadata, and rebalances by itself.
    settings.put("metadata.recovery.strategy", "none");
    for (int i = 0; i < more.length; i += 2) {
      settings.put(more[i], more[i + 1]);
    }
    client = broker.consumer(settings);
  }

  StockConsumer subscribe(String topic) {
    client.subscribe(List.of(topic), this);
    return this;
  }

  static void pollUntil(List<StockConsumer> consumers, BooleanSupplier done) {
    await()
        .atMost(Duration.ofSeconds(30))
        .pollInSameThread()
        .pollInterval(Duration.ofMillis(1))
        .until(
            () -> {
              for (StockConsumer each : consumers) {
                each.client
                    .poll(Duration.ofMillis(10))
                    .forEach(record -> each.values.add(record.value()));
              }
              return done.getAsBoolean();
            });
  }

  /** Until the members hold this many partitions, smallest first, and no two hold the same. */
  static void awaitShares(List<StockConsumer> consumers, Integer... sizes) {
    pollUntil(
        consumers,
        () -> {
          List<Set<TopicPartition>> shares =
              consumers.stream().map(each -> each.client.assignment()).toList();
          return shares.stream().map(Set::size).sorted().toList().equals(List.of(sizes))
              && shares.stream().flatMap(Set::stream).distinct().count()
                  == Stream.of(sizes).mapToInt(size -> size).sum();
        });
  }

  @Override
  public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
    givenUp.addAll(partitions);
  }

  @Override
  public void onPartitionsAssigned(Collection<TopicPartition> partitions) {}
}
