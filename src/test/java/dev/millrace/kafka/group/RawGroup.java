package dev.millrace.kafka.group;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.TestBroker;
import dev.millrace.testing.Wire;
import java.util.Comparator;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.ApiMessageType;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatResponseData;
import org.apache.kafka.common.message.HeartbeatRequestData;
import org.apache.kafka.common.message.HeartbeatResponseData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupRequestData.JoinGroupRequestProtocol;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestPartition;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestTopic;
import org.apache.kafka.common.message.OffsetCommitResponseData;
import org.apache.kafka.common.message.OffsetCommitResponseData.OffsetCommitResponsePartition;
import org.apache.kafka.common.message.OffsetFetchRequestData;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestGroup;
import org.apache.kafka.common.message.OffsetFetchResponseData;
import org.apache.kafka.common.message.OffsetFetchResponseData.OffsetFetchResponseGroup;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.message.SyncGroupRequestData.SyncGroupRequestAssignment;
import org.apache.kafka.common.message.SyncGroupResponseData;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;

/** Raw requests about one new group, and a topic of two partitions. */
final class RawGroup {
  static final byte[] METADATA = {1, 2};
  static final byte[] ASSIGNMENT = {3, 4};

  final String id = "group-" + UUID.randomUUID();
  final String topic;
  final Uuid topicId;
  Wire wire;

  RawGroup(TestBroker broker) {
    topic = broker.topic(2);
    topicId =
        TestBroker.get(broker.admin().describeTopics(List.of(topic)).allTopicNames())
            .get(topic)
            .topicId();
    wire = broker.wire();
  }

  RawGroup reconnected(TestBroker broker) {
    wire = broker.wire();
    return this;
  }

  static IntStream versionsOf(ApiMessageType type) {
    return IntStream.rangeClosed(
        type.lowestSupportedVersion(), type.highestSupportedVersion(false));
  }

  JoinGroupRequestData joinRequest(String memberId) {
    var request =
        new JoinGroupRequestData()
            .setGroupId(id)
            .setMemberId(memberId)
            .setSessionTimeoutMs(30_000)
            .setRebalanceTimeoutMs(30_000)
            .setProtocolType("workers");
    request.protocols().add(new JoinGroupRequestProtocol().setName("p").setMetadata(METADATA));
    return request;
  }

  JoinGroupResponseData join() {
    return wire.call(JoinGroupResponseData.class, joinRequest(""), 3);
  }

  SyncGroupResponseData sync(JoinGroupResponseData joined, int version) {
    var share =
        new SyncGroupRequestAssignment().setMemberId(joined.memberId()).setAssignment(ASSIGNMENT);
    return wire.call(
        SyncGroupResponseData.class,
        new SyncGroupRequestData()
            .setGroupId(id)
            .setMemberId(joined.memberId())
            .setGenerationId(joined.generationId())
            .setProtocolType("workers")
            .setProtocolName("p")
            .setAssignments(List.of(share)),
        version);
  }

  JoinGroupResponseData stableMember() {
    JoinGroupResponseData joined = join();
    assertThat(sync(joined, 5).errorCode()).isZero();
    return joined;
  }

  Errors heartbeat(String memberId, int generation, int version) {
    var request =
        new HeartbeatRequestData().setGroupId(id).setMemberId(memberId).setGenerationId(generation);
    return Errors.forCode(wire.call(HeartbeatResponseData.class, request, version).errorCode());
  }

  ConsumerGroupHeartbeatRequestData consumerJoin(String memberId) {
    return new ConsumerGroupHeartbeatRequestData()
        .setGroupId(id)
        .setMemberId(memberId)
        .setRebalanceTimeoutMs(30_000)
        .setSubscribedTopicNames(List.of(topic))
        .setTopicPartitions(List.of());
  }

  ConsumerGroupHeartbeatResponseData send(ConsumerGroupHeartbeatRequestData request) {
    return wire.call(ConsumerGroupHeartbeatResponseData.class, request);
  }

  OffsetCommitRequestData commitRequest(long offset, int... partitions) {
    var offsets = new OffsetCommitRequestTopic().setName(topic).setTopicId(topicId);
    for (int index : partitions) {
      offsets
          .partitions()
          .add(
              new OffsetCommitRequestPartition()
                  .setPartitionIndex(index)
                  .setCommittedOffset(offset)
                  .setCommittedLeaderEpoch(3)
                  .setCommittedMetadata("note"));
    }
    return new OffsetCommitRequestData().setGroupId(id).setTopics(List.of(offsets));
  }

  /** In order of partition. */
  List<Errors> commit(ApiMessage request, int version) {
    return wire.call(OffsetCommitResponseData.class, request, version).topics().stream()
        .flatMap(each -> each.partitions().stream())
        .sorted(Comparator.comparingInt(OffsetCommitResponsePartition::partitionIndex))
        .map(each -> Errors.forCode(each.errorCode()))
        .toList();
  }

  OffsetFetchResponseGroup fetch(OffsetFetchRequestGroup group, int version) {
    var request = new OffsetFetchRequestData().setGroups(List.of(group.setGroupId(id)));
    return wire.call(OffsetFetchResponseData.class, request, version).groups().get(0);
  }

  OffsetFetchResponseGroup fetchAll() {
    return fetch(new OffsetFetchRequestGroup().setTopics(null), 9);
  }

  List<Long> offsets() {
    OffsetFetchResponseGroup group = fetchAll();
    assertThat(Errors.forCode(group.errorCode())).isEqualTo(Errors.NONE);
    return group.topics().stream()
        .flatMap(each -> each.partitions().stream())
        .map(each -> each.committedOffset())
        .toList();
  }
}
