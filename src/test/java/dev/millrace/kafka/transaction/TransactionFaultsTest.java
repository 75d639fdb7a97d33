package dev.millrace.kafka.transaction;

import static dev.millrace.testing.RawClient.until;
import static dev.millrace.testing.TestBroker.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.disk.FakeDisk;
import dev.millrace.metadata.Topic;
import dev.millrace.testing.Batches;
import dev.millrace.testing.RawClient;
import dev.millrace.testing.RawClient.Named;
import dev.millrace.testing.RawTransactor;
import dev.millrace.testing.TestBroker;
import dev.millrace.testing.Wire;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.AbortTransactionSpec;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.message.ListOffsetsRequestData.ListOffsetsPartition;
import org.apache.kafka.common.message.ListOffsetsResponseData;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.OffsetFetchRequestData;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestTopic;
import org.apache.kafka.common.message.OffsetFetchResponseData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Raw transactions on a disk that loses power, and among topics that go away. */
class TransactionFaultsTest {
  private static final FakeDisk DISK = new FakeDisk(1);
  private static final int PRODUCE = 13;
  private static final int END = 5;

  @AutoClose static TestBroker broker;

  private RawClient client;
  private Named topic;
  private RawTransactor producer;

  @BeforeAll
  static void start() {
    broker = new TestBroker(Path.of("/data")).withDisk(DISK).start();
  }

  @BeforeEach
  void begin() {
    client = broker.raw();
    topic = client.topic(2);
    producer = new RawTransactor(client.wire(), topic.name());
    until(() -> producer.init(60_000, 5) == 0);
  }

  @ParameterizedTest
  @ValueSource(ints = {11, PRODUCE})
  void aConnectionsWritesKeepTheirOrderWhileTheCoordinatorIsAsked(int version) {
    if (version < 12) {
      producer.add(topic.name(), List.of(0), false, 3);
    }
    List<Wire.Sent> sent = new ArrayList<>();
    List<String> values = IntStream.range(0, 60).mapToObj(String::valueOf).toList();
    for (int n = 0; n < values.size(); n++) {
      var request =
          n % 2 == 0
              ? producer.production(topic, 0, n / 2, values.get(n))
              : RawClient.production(topic, 0, Batches.of(values.get(n)));
      sent.add(client.wire().send(request, version));
    }

    sent.forEach(each -> client.wire().receive(ProduceResponseData.class, each));

    assertThat(client.values(topic, 0)).isEqualTo(values);
  }

  @Test
  void aTransactionEndsThoughATopicIsGoneAndLeavesItsReCreatedTopicAlone() {
    Named doomed = client.topic(1);
    assertThat(producer.write(doomed, 0, 0, "a", PRODUCE)).isZero();
    assertThat(producer.write(topic, 0, 0, "b", PRODUCE)).isZero();
    client.delete(doomed);
    Named namesake = client.create(doomed.name(), 1);

    assertThat(producer.end(true, END)).isZero();

    until(() -> producer.describe().transactionState().equals("CompleteCommit"));
    assertThat(stableOffset(0)).isEqualTo(2);
    assertThat(client.offsetAt(namesake, 0, -1).offset()).isZero();
  }

  @Test
  void noTransactionReachesAnInternalTopic() {
    assertThat(producer.add(Topic.GROUPS, List.of(0), false, 3))
        .containsExactly(Errors.INVALID_TOPIC_EXCEPTION.code());
    assertThatThrownBy(
            () ->
                get(
                    broker
                        .admin()
                        .abortTransaction(
                            new AbortTransactionSpec(
                                new TopicPartition(Topic.TRANSACTIONS, 0),
                                producer.producerId,
                                producer.epoch,
                                0))
                        .all()))
        .hasMessageContaining("invalid topic");
    assertThatThrownBy(() -> set(Topic.TRANSACTIONS, "cleanup.policy", "delete"))
        .hasMessageContaining("internal");
    assertThatThrownBy(() -> set(Topic.TRANSACTIONS, "flush.messages", "2"))
        .hasMessageContaining("internal");
    set(Topic.TRANSACTIONS, "flush.messages", "1");
  }

  @Test
  void aFirstWriteThatCannotBeConfirmedIsToBeRetriedAndIsNotOvertaken() {
    assertThat(producer.write(topic, 0, 0, "a", PRODUCE)).isZero();
    assertThat(producer.end(true, 4)).isZero();
    until(() -> producer.describe().transactionState().equals("CompleteCommit"));

    assertThat(producer.write(topic, 0, 1, "b", PRODUCE))
        .isEqualTo(Errors.NOT_ENOUGH_REPLICAS.code());
    assertThat(producer.write(topic, 0, 2, "c", PRODUCE))
        .isEqualTo(Errors.NOT_ENOUGH_REPLICAS.code());
    assertThat(producer.write(topic, 0, 1, "b", PRODUCE)).isZero();
  }

  @Test
  void aClassicFetchGetsPastMarkers() {
    assertThat(producer.write(topic, 0, 0, "a", PRODUCE)).isZero();
    assertThat(producer.end(true, END)).isZero();
    until(() -> producer.add(topic.name(), List.of(0), false, 3).get(0) == 0);
    assertThat(producer.end(false, END)).isZero();
    until(() -> producer.write(topic, 0, 0, "b", PRODUCE) == 0);

    assertThat(client.firstOffsetOfClassicFetch(topic.name(), 1)).isEqualTo(3);
  }

  @Test
  void aSingleNodeFinishesItsTransactionsAfterAPowerCut() {
    assertThat(producer.write(topic, 0, 0, "a", PRODUCE)).isZero();
    assertThat(producer.end(true, END)).isZero();
    until(() -> producer.write(topic, 1, 0, "b", PRODUCE) == 0);
    int epochBefore = leaderEpoch();

    cutThePower();

    var successor = new RawTransactor(client.wire(), producer.id);
    until(() -> successor.init(60_000, 5) == 0);
    assertThat(successor.epoch).isGreaterThan(producer.epoch);
    assertThat(List.of(stableOffset(0), stableOffset(1))).containsExactly(2L, 2L);
    assertThat(leaderEpoch())
        .as("what keeps positions growing if offsets are lost")
        .isGreaterThan(epochBefore);
  }

  /** Several partitions and groups, because a power cut spares some writes by chance. */
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aPowerCutTakesNothingOfATransactionEvenFromATopicThatOptsOutOfSyncs(boolean commits) {
    topic = client.topic(8, "flush.messages", "1000000");
    List<Integer> parts = IntStream.range(0, 8).boxed().toList();
    for (int part : parts) {
      assertThat(producer.write(topic, part, 0, "a", PRODUCE)).isZero();
      var offset = producer.offsetCommit(topic.name() + part, topic, 7);
      assertThat(producer.commitOffset(offset, 6)).isZero();
    }
    assertThat(producer.end(commits, END)).isZero();
    until(() -> producer.addGroup("of the next transaction", 4) == 0);

    cutThePower();

    assertThat(parts.stream().map(this::stableOffset)).containsOnly(2L);
    assertThat(parts.stream().map(part -> stableOffsetOfGroup(topic.name() + part)))
        .containsOnly(commits ? "NONE 7" : "NONE -1");
  }

  private void cutThePower() {
    DISK.halt();
    broker.stop();
    DISK.crash();
    client = broker.start().raw();
  }

  private String stableOffsetOfGroup(String group) {
    var asked = new OffsetFetchRequestTopic().setName(topic.name()).setPartitionIndexes(List.of(0));
    var request =
        new OffsetFetchRequestData()
            .setGroupId(group)
            .setTopics(List.of(asked))
            .setRequireStable(true);
    until(() -> client.wire().call(OffsetFetchResponseData.class, request, 7).errorCode() == 0);
    var response = client.wire().call(OffsetFetchResponseData.class, request, 7);
    var found = response.topics().get(0).partitions().get(0);
    return Errors.forCode(found.errorCode()) + " " + found.committedOffset();
  }

  private int leaderEpoch() {
    var request =
        new MetadataRequestData()
            .setTopics(
                List.of(
                    new MetadataRequestData.MetadataRequestTopic().setName(Topic.TRANSACTIONS)));
    return client
        .wire()
        .call(MetadataResponseData.class, request)
        .topics()
        .find(Topic.TRANSACTIONS)
        .partitions()
        .get(0)
        .leaderEpoch();
  }

  private static void set(String name, String key, String value) {
    var change = new AlterConfigOp(new ConfigEntry(key, value), AlterConfigOp.OpType.SET);
    get(
        broker
            .admin()
            .incrementalAlterConfigs(
                Map.of(new ConfigResource(ConfigResource.Type.TOPIC, name), List.of(change)))
            .all());
  }

  private long stableOffset(int partition) {
    var request =
        RawClient.listing(
            topic, new ListOffsetsPartition().setPartitionIndex(partition).setTimestamp(-1));
    var response =
        client.wire().call(ListOffsetsResponseData.class, request.setIsolationLevel((byte) 1));
    return response.topics().get(0).partitions().get(0).offset();
  }
}
