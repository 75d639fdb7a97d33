package dev.millrace.kafka.group;

import static dev.millrace.kafka.group.RawGroup.versionsOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.TestBroker;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.ApiMessageType;
import org.apache.kafka.common.message.OffsetDeleteRequestData;
import org.apache.kafka.common.message.OffsetDeleteRequestData.OffsetDeleteRequestPartition;
import org.apache.kafka.common.message.OffsetDeleteRequestData.OffsetDeleteRequestTopic;
import org.apache.kafka.common.message.OffsetDeleteResponseData;
import org.apache.kafka.common.message.OffsetFetchRequestData;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestGroup;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestTopic;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestTopics;
import org.apache.kafka.common.message.OffsetFetchResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Every version of the APIs that commit, fetch and delete offsets. */
class OffsetApisTest {
  private static TestBroker broker;

  private final RawGroup group = new RawGroup(broker);

  @BeforeAll
  static void start(@TempDir Path folder) {
    broker =
        new TestBroker(folder)
            .with("groups.initial-rebalance-delay-ms", 0)
            .withEncodedBus()
            .start();
  }

  @AfterAll
  static void stop() {
    broker.close();
  }

  @Test
  void offsetCommit() {
    for (int version : versionsOf(ApiMessageType.OFFSET_COMMIT).toArray()) {
      assertThat(group.commit(group.commitRequest(version, -1, 0, 2), version))
          .containsExactly(
              Errors.UNKNOWN_TOPIC_OR_PARTITION, Errors.NONE, Errors.UNKNOWN_TOPIC_OR_PARTITION);
      assertThat(group.offsets()).containsExactly((long) version);

      var elsewhere = group.commitRequest(1, 0);
      elsewhere.topics().get(0).setName("missing").setTopicId(Uuid.randomUuid());
      assertThat(group.commit(elsewhere, version))
          .containsExactly(
              version >= 10 ? Errors.UNKNOWN_TOPIC_ID : Errors.UNKNOWN_TOPIC_OR_PARTITION);

      var ghost =
          group
              .commitRequest(1, 0)
              .setGroupId("missing")
              .setMemberId("m")
              .setGenerationIdOrMemberEpoch(4);
      assertThat(group.commit(ghost, version))
          .containsExactly(version >= 9 ? Errors.GROUP_ID_NOT_FOUND : Errors.ILLEGAL_GENERATION);
    }
  }

  @Test
  void nullMetadataANegativeOffsetAndAnEmptyGroupIdAreTakenAsTheyAre() {
    var request = group.commitRequest(-1, 0);
    request.topics().get(0).partitions().get(0).setCommittedMetadata(null);

    assertThat(group.commit(request, 8)).containsExactly(Errors.NONE);
    assertThat(group.fetchAll().topics().get(0).partitions().get(0).metadata()).isEmpty();
    assertThat(group.commit(request.setGroupId(""), 8)).containsExactly(Errors.NONE);
  }

  @Test
  void aNonMemberCannotCommitWhileThereAreMembers() {
    group.stableMember();
    var assigned = new RawGroup(broker);
    assigned.send(assigned.consumerJoin("m"));

    assertThat(group.commit(group.commitRequest(1, 0), 9))
        .containsExactly(Errors.UNKNOWN_MEMBER_ID);
    assertThat(assigned.commit(assigned.commitRequest(1, 0), 9))
        .containsExactly(Errors.UNKNOWN_MEMBER_ID);
  }

  @Test
  void offsetFetchOfOneGroup() {
    group.commit(group.commitRequest(5, 0), 8);
    for (int version = 1; version < 8; version++) {
      var request = new OffsetFetchRequestData().setGroupId(group.id);
      Stream.of(group.topic, "missing")
          .forEach(
              name ->
                  request
                      .topics()
                      .add(
                          new OffsetFetchRequestTopic()
                              .setName(name)
                              .setPartitionIndexes(List.of(0, 9))));

      assertThat(group.wire.call(OffsetFetchResponseData.class, request, version).topics())
          .flatExtracting(topic -> topic.partitions())
          .extracting(
              each ->
                  each.committedOffset()
                      + each.metadata()
                      + " "
                      + each.committedLeaderEpoch()
                      + " "
                      + each.errorCode())
          .containsExactly(
              version >= 5 ? "5note 3 0" : "5note -1 0", "-1 -1 0", "-1 -1 0", "-1 -1 0");
      if (version >= 2) {
        assertThat(
                group
                    .wire
                    .call(OffsetFetchResponseData.class, request.setTopics(null), version)
                    .topics())
            .extracting(topic -> topic.name() + topic.partitions().size())
            .containsExactly(group.topic + 1);
      }
    }
  }

  @Test
  void offsetFetchInBatches() {
    group.commit(group.commitRequest(5, 0), 8);
    for (int version :
        versionsOf(ApiMessageType.OFFSET_FETCH).filter(each -> each >= 8).toArray()) {
      var known =
          new OffsetFetchRequestTopics()
              .setName(group.topic)
              .setTopicId(group.topicId)
              .setPartitionIndexes(List.of(0, 1));
      var missing =
          new OffsetFetchRequestTopics()
              .setName("missing")
              .setTopicId(Uuid.randomUuid())
              .setPartitionIndexes(List.of(0));

      assertThat(
              group
                  .fetch(new OffsetFetchRequestGroup().setTopics(List.of(known, missing)), version)
                  .topics())
          .flatExtracting(topic -> topic.partitions())
          .extracting(each -> each.committedOffset() + " " + Errors.forCode(each.errorCode()))
          .containsExactly("5 NONE", "-1 NONE", version >= 10 ? "-1 UNKNOWN_TOPIC_ID" : "-1 NONE");
      assertThat(group.fetch(new OffsetFetchRequestGroup().setTopics(null), version).topics())
          .extracting(topic -> topic.name() + topic.topicId())
          .containsExactly(version >= 10 ? group.topicId.toString() : group.topic + Uuid.ZERO_UUID);
      assertThat(group.fetch(new OffsetFetchRequestGroup().setTopics(List.of()), version).topics())
          .isEmpty();
    }
  }

  @Test
  void aMemberMustBeUpToDateToFetch() {
    int epoch = group.send(group.consumerJoin("m")).memberEpoch();

    assertThat(
            Stream.of(
                fetchAs("m", epoch),
                fetchAs("m", epoch + 1),
                fetchAs("stranger", epoch),
                fetchAs(null, -1)))
        .containsExactly(
            Errors.NONE, Errors.STALE_MEMBER_EPOCH, Errors.UNKNOWN_MEMBER_ID, Errors.NONE);
  }

  @Test
  void offsetDelete() {
    var request = new OffsetDeleteRequestData().setGroupId(group.id);
    for (String name : List.of(group.topic, "missing")) {
      request
          .topics()
          .add(
              new OffsetDeleteRequestTopic()
                  .setName(name)
                  .setPartitions(List.of(new OffsetDeleteRequestPartition())));
    }
    assertThat(Errors.forCode(group.wire.call(OffsetDeleteResponseData.class, request).errorCode()))
        .isEqualTo(Errors.GROUP_ID_NOT_FOUND);
    group.commit(group.commitRequest(5, 0), 8);
    group.commit(group.commitRequest(6, 1), 8);

    var topics = group.wire.call(OffsetDeleteResponseData.class, request).topics();

    assertThat(
            Stream.of(group.topic, "missing")
                .map(name -> Errors.forCode(topics.find(name).partitions().find(0).errorCode())))
        .containsExactly(Errors.NONE, Errors.UNKNOWN_TOPIC_OR_PARTITION);
    assertThat(group.offsets()).containsExactly(6L);
  }

  private Errors fetchAs(String memberId, int epoch) {
    var asked =
        new OffsetFetchRequestGroup().setMemberId(memberId).setMemberEpoch(epoch).setTopics(null);
    return Errors.forCode(group.fetch(asked, 9).errorCode());
  }
}
