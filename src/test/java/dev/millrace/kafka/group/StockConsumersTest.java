package dev.millrace.kafka.group;

import static dev.millrace.kafka.group.StockConsumer.awaitShares;
import static dev.millrace.kafka.group.StockConsumer.pollUntil;
import static dev.millrace.testing.TestBroker.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.kafka.group.StockConsumer.Protocol;
import dev.millrace.testing.TestBroker;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RemoveMembersFromConsumerGroupOptions;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.SubscriptionPattern;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.GroupState;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.GroupNotEmptyException;
import org.apache.kafka.common.errors.GroupSubscribedToTopicException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Kafka's own consumer and admin client, unchanged, in each protocol. */
class StockConsumersTest {
  private static TestBroker broker;

  @BeforeAll
  static void start(@TempDir Path folder) {
    broker = new TestBroker(folder).withEncodedBus().start();
  }

  @AfterEach
  void closeClients() {
    broker.closeClients();
  }

  @AfterAll
  static void stop() {
    broker.close();
  }

  @ParameterizedTest
  @EnumSource
  void standbysTakeNewPartitionsAndThoseOfMembersThatLeave(Protocol protocol) {
    String topic = broker.topic(1);
    List<StockConsumer> members = new ArrayList<>();
    IntStream.range(0, 3)
        .forEach(n -> members.add(new StockConsumer(broker, protocol, topic).subscribe(topic)));
    awaitShares(members, 0, 0, 1);

    get(broker.admin().createPartitions(Map.of(topic, NewPartitions.increaseTo(2))).all());
    awaitShares(members, 0, 1, 1);
    StockConsumer leaving =
        members.stream()
            .filter(each -> !each.client.assignment().isEmpty())
            .findFirst()
            .orElseThrow();
    members.remove(leaving);
    leaving.client.close();

    awaitShares(members, 1, 1);
  }

  @ParameterizedTest
  @EnumSource(names = {"EAGER", "BROKER_ASSIGNED"})
  void aMemberAndItsOffsetsSurviveARestart(Protocol protocol) {
    String topic = broker.topic(1);
    write(topic, "one");
    StockConsumer first = new StockConsumer(broker, protocol, topic).subscribe(topic);
    pollUntil(List.of(first), () -> first.values.contains("one"));
    first.client.commitSync();

    broker.restart();
    assertThat(first.client.committed(first.client.assignment()).values())
        .extracting(OffsetAndMetadata::offset)
        .containsExactly(1L);
    write(topic, "two");
    pollUntil(List.of(first), () -> first.values.contains("two"));
    first.client.commitSync();
    assertThat(first.givenUp).isEmpty();
    first.client.close();

    write(topic, "three");
    StockConsumer second = new StockConsumer(broker, protocol, topic).subscribe(topic);
    pollUntil(List.of(second), () -> !second.values.isEmpty());
    assertThat(second.values).containsExactly("three");
  }

  @ParameterizedTest
  @EnumSource(names = {"EAGER", "BROKER_ASSIGNED"})
  void aStaticMemberRestartsWithoutDisturbingTheOthers(Protocol protocol) {
    String topic = broker.topic(2);
    StockConsumer steady =
        new StockConsumer(broker, protocol, topic, "group.instance.id", "steady").subscribe(topic);
    StockConsumer before =
        new StockConsumer(broker, protocol, topic, "group.instance.id", "i").subscribe(topic);
    awaitShares(List.of(steady, before), 1, 1);
    steady.givenUp.clear();

    before.client.close();
    StockConsumer after =
        new StockConsumer(broker, protocol, topic, "group.instance.id", "i").subscribe(topic);

    awaitShares(List.of(steady, after), 1, 1);
    assertThat(steady.givenUp).isEmpty();
    after.client.close();
    steady.client.close();
    get(
        broker
            .admin()
            .removeMembersFromConsumerGroup(topic, new RemoveMembersFromConsumerGroupOptions())
            .all());
    get(broker.admin().deleteConsumerGroups(List.of(topic)).all());
  }

  @ParameterizedTest
  @EnumSource(names = {"EAGER", "BROKER_ASSIGNED"})
  void theAdminClientManagesAGroup(Protocol protocol) {
    Admin admin = broker.admin();
    String topic = broker.topic(1);
    var partition = new TopicPartition(topic, 0);
    StockConsumer member =
        new StockConsumer(broker, protocol, topic, "client.id", "reader").subscribe(topic);
    awaitShares(List.of(member), 1);

    var group = get(admin.describeConsumerGroups(List.of(topic)).all()).get(topic);
    assertThat(group.groupState()).isEqualTo(GroupState.STABLE);
    assertThat(group.members())
        .extracting(each -> each.clientId() + each.assignment().topicPartitions())
        .containsExactly("reader" + Set.of(partition));
    assertThat(get(admin.listGroups().all()))
        .anyMatch(
            each -> each.groupId().equals(topic) && each.type().equals(Optional.of(group.type())));
    assertThatThrownBy(() -> get(admin.deleteConsumerGroups(List.of(topic)).all()))
        .isInstanceOf(GroupNotEmptyException.class);
    assertThatThrownBy(() -> get(admin.deleteConsumerGroupOffsets(topic, Set.of(partition)).all()))
        .isInstanceOf(GroupSubscribedToTopicException.class);
    member.client.close();

    Map<TopicPartition, OffsetAndMetadata> rewound =
        Map.of(partition, new OffsetAndMetadata(7, "by hand"));
    get(admin.alterConsumerGroupOffsets(topic, rewound).all());
    assertThat(get(admin.listConsumerGroupOffsets(topic).partitionsToOffsetAndMetadata()))
        .isEqualTo(rewound);
    get(admin.deleteConsumerGroupOffsets(topic, Set.of(partition)).all());
    assertThat(get(admin.listConsumerGroupOffsets(topic).partitionsToOffsetAndMetadata()))
        .isEmpty();
    get(admin.deleteConsumerGroups(List.of(topic)).all());
    assertThat(get(admin.listGroups().all())).noneMatch(each -> each.groupId().equals(topic));
  }

  @Test
  void aPatternPicksUpANewTopic() {
    StockConsumer member = new StockConsumer(broker, Protocol.BROKER_ASSIGNED, "patterns");
    member.client.subscribe(new SubscriptionPattern("quakes-.*"));
    get(broker.admin().createTopics(List.of(new NewTopic("quakes-us", 1, (short) 1))).all());
    awaitShares(List.of(member), 1);

    get(broker.admin().createTopics(List.of(new NewTopic("quakes-ak", 2, (short) 1))).all());

    awaitShares(List.of(member), 3);
  }

  @Test
  void aConsumerOfTheOtherProtocolIsToldWhatToSet() {
    String topic = broker.topic(1);
    awaitShares(List.of(new StockConsumer(broker, Protocol.EAGER, topic).subscribe(topic)), 1);

    StockConsumer other =
        new StockConsumer(broker, Protocol.BROKER_ASSIGNED, topic).subscribe(topic);

    assertThatThrownBy(() -> awaitShares(List.of(other), 1))
        .hasMessageContaining("group.protocol=classic");
  }

  private static void write(String topic, String value) {
    get(broker.producer(Map.of()).send(new ProducerRecord<>(topic, value)));
  }
}
