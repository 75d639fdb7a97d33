package dev.millrace.kafka.transaction;

import static dev.millrace.testing.RawClient.until;
import static dev.millrace.testing.TestBroker.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.testing.TestBroker;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.admin.AbortTransactionSpec;
import org.apache.kafka.clients.admin.ListTopicsOptions;
import org.apache.kafka.clients.admin.ListTransactionsOptions;
import org.apache.kafka.clients.admin.TransactionListing;
import org.apache.kafka.clients.admin.TransactionState;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Kafka's Java producer, consumer and admin client. Every bus message crosses its wire format. */
class StockProducerTest {
  @AutoClose static TestBroker broker;

  @BeforeAll
  static void start(@TempDir Path folder) {
    broker =
        new TestBroker(folder)
            .withEncodedBus()
            .with("groups.initial-rebalance-delay-ms", 0)
            .start();
    assertThat(get(broker.admin().listTransactions().all())).isEmpty();
    assertThat(get(broker.admin().listTopics(new ListTopicsOptions().listInternal(true)).names()))
        .as("a broker that has seen no transaction has no log for them")
        .containsExactlyInAnyOrder("__millrace_groups", "__millrace_audit");
  }

  @AfterEach
  void closeClients() {
    broker.closeClients();
  }

  @ParameterizedTest
  @ValueSource(strings = {"classic", "consumer"})
  void recordsAndOffsetsCommitTogetherOrNotAtAll(String protocol) {
    String topic = broker.topic(2);
    var first = new TopicPartition(topic, 0);
    var member = broker.consumer(Map.of("group.id", topic, "group.protocol", protocol));
    member.subscribe(List.of(topic));
    until(() -> member.poll(Duration.ofMillis(10)).isEmpty() && !member.assignment().isEmpty());
    var producer = producer(topic, Map.of("compression.type", "gzip"));

    for (int n = 1; n <= 4; n++) {
      producer.beginTransaction();
      get(producer.send(new ProducerRecord<>(topic, 0, null, "a" + n)));
      get(producer.send(new ProducerRecord<>(topic, 1, null, "b" + n)));
      producer.sendOffsetsToTransaction(
          Map.of(first, new OffsetAndMetadata(n)), member.groupMetadata());
      if (n % 2 == 1) {
        producer.commitTransaction();
      } else {
        producer.abortTransaction();
      }
    }

    assertThat(member.committed(Set.of(first)).get(first).offset()).isEqualTo(3);
    awaitCommitted(topic, 0, "a1", "a3");
    awaitCommitted(topic, 1, "b1", "b3");

    ConsumerGroupMetadata left = member.groupMetadata();
    member.unsubscribe();
    producer.beginTransaction();
    assertThatThrownBy(
            () -> producer.sendOffsetsToTransaction(Map.of(first, new OffsetAndMetadata(9)), left))
        .isInstanceOf(CommitFailedException.class);
    producer.abortTransaction();
  }

  @Test
  void anOpenTransactionAndItsOffsetsOutliveARestart() {
    String topic = broker.topic(1);
    var partition = new TopicPartition(topic, 0);
    var outsider = broker.consumer(Map.of("group.id", topic));
    var producer = begin(topic, "kept", Map.of());
    producer.sendOffsetsToTransaction(
        Map.of(partition, new OffsetAndMetadata(7)), outsider.groupMetadata());

    broker.restart();
    producer.commitTransaction();

    awaitCommitted(topic, 0, "kept");
    assertThat(outsider.committed(Set.of(partition)).get(partition).offset()).isEqualTo(7);
  }

  @Test
  void aReplacedProducerIsFenced() {
    String topic = broker.topic(1);
    var zombie = begin(topic, "zombie", Map.of());
    var successor = begin(topic, "alive", Map.of());

    assertThatThrownBy(zombie::commitTransaction).isInstanceOf(ProducerFencedException.class);
    successor.commitTransaction();
    awaitCommitted(topic, 0, "alive");
  }

  @Test
  void aProducerWhoseTransactionTimedOutAbortsAndGoesOn() {
    String topic = broker.topic(1);
    var producer = begin(topic, "slow", Map.of("transaction.timeout.ms", 1000));
    until(() -> stateOf(topic) == TransactionState.COMPLETE_ABORT);

    producer.abortTransaction();
    producer.beginTransaction();

    assertThat(get(producer.send(new ProducerRecord<>(topic, "next"))).offset())
        .as("after the first record and its marker")
        .isEqualTo(2);
  }

  @Test
  void operatorsSeeATransactionAndEndIt() {
    String topic = broker.topic(1);
    var partition = new TopicPartition(topic, 0);
    var admin = broker.admin();
    begin(topic, "stuck", Map.of());
    get(broker.producer(Map.of()).send(new ProducerRecord<>(topic, "behind")));

    var ongoing =
        new ListTransactionsOptions()
            .filterStates(List.of(TransactionState.ONGOING))
            .filterOnTransactionalIdPattern(topic);
    assertThat(get(admin.listTransactions(ongoing).all()))
        .extracting(TransactionListing::transactionalId)
        .containsExactly(topic);
    var described = get(admin.describeTransactions(List.of(topic)).description(topic));
    assertThat(described.topicPartitions()).containsExactly(partition);
    assertThat(
            get(admin.describeProducers(List.of(partition)).partitionResult(partition))
                .activeProducers())
        .filteredOn(it -> it.producerId() == described.producerId())
        .singleElement()
        .satisfies(it -> assertThat(it.currentTransactionStartOffset()).hasValue(0));

    get(
        admin
            .abortTransaction(
                new AbortTransactionSpec(
                    partition, described.producerId(), (short) described.producerEpoch(), 0))
            .all());
    awaitCommitted(topic, 0, "behind");
    get(admin.forceTerminateTransaction(topic).result());
    assertThat(stateOf(topic)).isEqualTo(TransactionState.EMPTY);
  }

  private static TransactionState stateOf(String id) {
    return get(broker.admin().describeTransactions(List.of(id)).description(id)).state();
  }

  private static KafkaProducer<String, String> producer(String id, Map<String, ?> more) {
    Map<String, Object> settings = new HashMap<>(more);
    settings.putAll(Map.of("transactional.id", id, "retry.backoff.ms", 10, "linger.ms", 0));
    var producer = broker.producer(settings);
    producer.initTransactions();
    return producer;
  }

  /** The topic's name is the transactional id too. */
  private static KafkaProducer<String, String> begin(
      String topic, String value, Map<String, ?> more) {
    var producer = producer(topic, more);
    producer.beginTransaction();
    get(producer.send(new ProducerRecord<>(topic, value)));
    return producer;
  }

  private static void awaitCommitted(String topic, int partition, String... expected) {
    var consumer = broker.consumer(Map.of("isolation.level", "read_committed"));
    consumer.assign(List.of(new TopicPartition(topic, partition)));
    List<String> values = new ArrayList<>();
    until(
        () -> {
          consumer.poll(Duration.ofMillis(10)).forEach(record -> values.add(record.value()));
          return values.size() >= expected.length;
        });
    assertThat(values).containsExactly(expected);
  }
}
