package dev.millrace.kafka.group;

import static dev.millrace.kafka.group.RawGroup.versionsOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.TestBroker;
import dev.millrace.testing.Wire;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.common.message.ApiMessageType;
import org.apache.kafka.common.message.ConsumerGroupDescribeRequestData;
import org.apache.kafka.common.message.ConsumerGroupDescribeResponseData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatResponseData;
import org.apache.kafka.common.message.DeleteGroupsRequestData;
import org.apache.kafka.common.message.DeleteGroupsResponseData;
import org.apache.kafka.common.message.DescribeGroupsRequestData;
import org.apache.kafka.common.message.DescribeGroupsResponseData;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.FindCoordinatorResponseData;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.LeaveGroupRequestData;
import org.apache.kafka.common.message.LeaveGroupRequestData.MemberIdentity;
import org.apache.kafka.common.message.LeaveGroupResponseData;
import org.apache.kafka.common.message.ListGroupsRequestData;
import org.apache.kafka.common.message.ListGroupsResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Every version of the APIs that find, join, leave and describe groups. */
class MembershipApisTest {
  private static TestBroker broker;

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
  void findCoordinator() {
    Wire wire = broker.wire();
    versionsOf(ApiMessageType.FIND_COORDINATOR)
        .forEach(
            version -> {
              var request = new FindCoordinatorRequestData();
              if (version < 4) {
                var found =
                    wire.call(FindCoordinatorResponseData.class, request.setKey("g"), version);
                assertThat(found.host() + ":" + found.port()).isEqualTo(broker.bootstrap());
              } else {
                request.setCoordinatorKeys(List.of("g", "h"));
                assertThat(
                        wire.call(FindCoordinatorResponseData.class, request, version)
                            .coordinators())
                    .extracting(
                        each -> each.key() + each.nodeId() + each.host() + ":" + each.port())
                    .containsExactly("g1" + broker.bootstrap(), "h1" + broker.bootstrap());
              }
            });
  }

  @Test
  void aShareCoordinatorIsRefusedForGood() {
    var request =
        new FindCoordinatorRequestData().setKeyType((byte) 2).setCoordinatorKeys(List.of("g"));

    var found =
        broker.wire().call(FindCoordinatorResponseData.class, request).coordinators().get(0);

    assertThat(Errors.forCode(found.errorCode())).isEqualTo(Errors.INVALID_REQUEST);
    assertThat(found.errorMessage()).contains("share groups");
  }

  @Test
  void joinGroup() {
    for (int version : versionsOf(ApiMessageType.JOIN_GROUP).toArray()) {
      var group = new RawGroup(broker);
      var unknown =
          group.wire.call(JoinGroupResponseData.class, group.joinRequest("stranger"), version);
      assertThat(Errors.forCode(unknown.errorCode())).isEqualTo(Errors.UNKNOWN_MEMBER_ID);
      assertThat(unknown.generationId()).isEqualTo(-1);

      var joined = group.wire.call(JoinGroupResponseData.class, group.joinRequest(""), version);
      if (version >= 4) {
        assertThat(Errors.forCode(joined.errorCode())).isEqualTo(Errors.MEMBER_ID_REQUIRED);
        joined =
            group.wire.call(
                JoinGroupResponseData.class, group.joinRequest(joined.memberId()), version);
      }

      assertThat(joined.generationId()).isEqualTo(1);
      assertThat(joined.leader()).isEqualTo(joined.memberId()).startsWith("wire-");
      assertThat(joined.protocolName()).isEqualTo("p");
      assertThat(joined.protocolType()).isEqualTo(version >= 7 ? "workers" : null);
      assertThat(joined.members().get(0).metadata()).isEqualTo(RawGroup.METADATA);
    }
  }

  @Test
  void aStaticLeaderReturnsAtEveryVersion() {
    for (int version = 5; version <= 9; version++) {
      var group = new RawGroup(broker);
      var request = group.joinRequest("").setGroupInstanceId("i");
      var first = group.wire.call(JoinGroupResponseData.class, request, version);
      group.sync(first, 5);

      var second = group.wire.call(JoinGroupResponseData.class, request, version);

      assertThat(second.generationId()).isEqualTo(1);
      assertThat(second.skipAssignment()).isEqualTo(version == 9);
      assertThat(second.leader()).isEqualTo((version == 9 ? second : first).memberId());
    }
  }

  @Test
  void syncGroupAndHeartbeat() {
    var group = new RawGroup(broker);
    var joined = group.join();
    for (int version : versionsOf(ApiMessageType.SYNC_GROUP).toArray()) {
      assertThat(group.sync(joined, version).assignment()).isEqualTo(RawGroup.ASSIGNMENT);
      var stale = group.sync(joined.duplicate().setGenerationId(7), version);
      assertThat(Errors.forCode(stale.errorCode())).isEqualTo(Errors.ILLEGAL_GENERATION);
    }
    for (int version : versionsOf(ApiMessageType.HEARTBEAT).toArray()) {
      assertThat(group.heartbeat(joined.memberId(), 1, version)).isEqualTo(Errors.NONE);
      assertThat(group.heartbeat(joined.memberId(), 2, version))
          .isEqualTo(Errors.ILLEGAL_GENERATION);
      assertThat(group.heartbeat("stranger", 1, version)).isEqualTo(Errors.UNKNOWN_MEMBER_ID);
    }
  }

  @Test
  void leaveGroup() {
    var group = new RawGroup(broker);
    for (int version : versionsOf(ApiMessageType.LEAVE_GROUP).toArray()) {
      String memberId = group.stableMember().memberId();
      var request = new LeaveGroupRequestData().setGroupId(group.id);
      if (version < 3) {
        request.setMemberId(memberId);
      } else {
        request.setMembers(List.of(new MemberIdentity().setMemberId(memberId)));
      }

      var left = group.wire.call(LeaveGroupResponseData.class, request, version);
      var again = group.wire.call(LeaveGroupResponseData.class, request, version);

      assertThat(left.errorCode()).isZero();
      assertThat(left.members()).allMatch(member -> member.errorCode() == 0);
      assertThat(
              Errors.forCode(version < 3 ? again.errorCode() : again.members().get(0).errorCode()))
          .isEqualTo(Errors.UNKNOWN_MEMBER_ID);
    }
  }

  @Test
  void listGroups() {
    var group = new RawGroup(broker);
    group.stableMember();
    for (int version : versionsOf(ApiMessageType.LIST_GROUPS).toArray()) {
      assertThat(
              group
                  .wire
                  .call(ListGroupsResponseData.class, new ListGroupsRequestData(), version)
                  .groups())
          .filteredOn(each -> each.groupId().equals(group.id))
          .extracting(
              each -> each.protocolType() + "," + each.groupState() + "," + each.groupType())
          .containsExactly(
              "workers," + (version >= 4 ? "Stable," : ",") + (version >= 5 ? "classic" : ""));
    }
    assertThat(listed(group, "STABLE", "Classic")).contains(group.id);
    assertThat(listed(group, "Empty", "classic")).doesNotContain(group.id);
    assertThat(listed(group, "Stable", "consumer")).doesNotContain(group.id);
  }

  @Test
  void describeGroups() {
    var group = new RawGroup(broker);
    group.stableMember();
    for (int version : versionsOf(ApiMessageType.DESCRIBE_GROUPS).toArray()) {
      var request = new DescribeGroupsRequestData().setGroups(List.of(group.id, "missing"));
      Map<String, DescribeGroupsResponseData.DescribedGroup> groups = new HashMap<>();
      group
          .wire
          .call(DescribeGroupsResponseData.class, request, version)
          .groups()
          .forEach(each -> groups.put(each.groupId(), each));

      var found = groups.get(group.id);
      assertThat(List.of(found.groupState(), found.protocolType(), found.protocolData()))
          .containsExactly("Stable", "workers", "p");
      assertThat(found.members().get(0).clientHost()).isEqualTo("/127.0.0.1");
      assertThat(found.members().get(0).memberMetadata()).isEqualTo(RawGroup.METADATA);
      assertThat(found.members().get(0).memberAssignment()).isEqualTo(RawGroup.ASSIGNMENT);
      assertThat(groups.get("missing").groupState()).isEqualTo("Dead");
      assertThat(Errors.forCode(groups.get("missing").errorCode()))
          .isEqualTo(version >= 6 ? Errors.GROUP_ID_NOT_FOUND : Errors.NONE);
    }
  }

  @Test
  void deleteGroups() {
    var busy = new RawGroup(broker);
    busy.stableMember();
    var idle = new RawGroup(broker);
    for (int version : versionsOf(ApiMessageType.DELETE_GROUPS).toArray()) {
      idle.commit(idle.commitRequest(1, 0), 8);
      var request =
          new DeleteGroupsRequestData().setGroupsNames(List.of(idle.id, busy.id, "missing"));

      var results = idle.wire.call(DeleteGroupsResponseData.class, request, version).results();

      assertThat(request.groupsNames())
          .extracting(name -> Errors.forCode(results.find(name).errorCode()))
          .containsExactly(Errors.NONE, Errors.NON_EMPTY_GROUP, Errors.GROUP_ID_NOT_FOUND);
      assertThat(idle.offsets()).isEmpty();
    }
  }

  @Test
  void consumerGroupHeartbeatAndDescribe() {
    for (int version : versionsOf(ApiMessageType.CONSUMER_GROUP_HEARTBEAT).toArray()) {
      var group = new RawGroup(broker);
      var joined =
          group.wire.call(
              ConsumerGroupHeartbeatResponseData.class,
              group.consumerJoin(version == 0 ? "" : "mine"),
              version);
      assertThat(joined.memberId()).isNotEmpty();
      assertThat(joined.assignment().topicPartitions().get(0).partitions())
          .containsExactlyInAnyOrder(0, 1);

      var ping =
          new ConsumerGroupHeartbeatRequestData()
              .setGroupId(group.id)
              .setMemberId(joined.memberId());
      assertThat(group.send(ping.setMemberEpoch(joined.memberEpoch())).assignment()).isNull();
      assertThat(Errors.forCode(group.send(ping.setMemberEpoch(99)).errorCode()))
          .isEqualTo(Errors.FENCED_MEMBER_EPOCH);

      var request = new ConsumerGroupDescribeRequestData().setGroupIds(List.of(group.id));
      var described =
          group
              .wire
              .call(ConsumerGroupDescribeResponseData.class, request, version)
              .groups()
              .get(0);
      assertThat(described.groupState() + described.assignorName()).isEqualTo("Stableuniform");
      assertThat(described.members().get(0).assignment().topicPartitions().get(0).topicName())
          .isEqualTo(group.topic);

      assertThat(group.send(ping.setMemberEpoch(-1)).memberEpoch()).isEqualTo(-1);
      assertThat(Errors.forCode(group.send(ping.setMemberEpoch(1)).errorCode()))
          .isEqualTo(Errors.UNKNOWN_MEMBER_ID);
    }
  }

  @Test
  void aJoinMayLeaveFieldsOut() {
    var group = new RawGroup(broker);
    var brief = group.consumerJoin("m").setRebalanceTimeoutMs(-1).setTopicPartitions(null);
    var first = group.send(brief);
    var again = group.send(brief.setSubscribedTopicNames(null));

    assertThat(Errors.forCode(again.errorCode())).isEqualTo(Errors.NONE);
    assertThat(again.assignment().topicPartitions())
        .isNotEmpty()
        .isEqualTo(first.assignment().topicPartitions());
  }

  @Test
  void anInvalidConsumerHeartbeatIsRefusedWithTheReason() {
    var group = new RawGroup(broker);
    Stream.of(
            group.consumerJoin("m").setGroupId(""),
            group.consumerJoin("").setSubscribedTopicNames(null),
            group.consumerJoin("m").setInstanceId(""),
            group.consumerJoin("m").setMemberEpoch(-2),
            group.consumerJoin("m").setMemberEpoch(-3),
            group.consumerJoin("").setMemberEpoch(1))
        .map(group::send)
        .forEach(
            response -> {
              assertThat(Errors.forCode(response.errorCode())).isEqualTo(Errors.INVALID_REQUEST);
              assertThat(response.errorMessage()).isNotEmpty();
            });
  }

  @Test
  void eachDescribeApiReportsTheOtherKindOfGroupAsNotFound() {
    var classic = new RawGroup(broker);
    classic.stableMember();
    var assigned = new RawGroup(broker);
    assigned.send(assigned.consumerJoin("m"));

    var asConsumer =
        classic.wire.call(
            ConsumerGroupDescribeResponseData.class,
            new ConsumerGroupDescribeRequestData().setGroupIds(List.of(classic.id)));
    var asClassic =
        classic.wire.call(
            DescribeGroupsResponseData.class,
            new DescribeGroupsRequestData().setGroups(List.of(assigned.id)));

    assertThat(
            List.of(asConsumer.groups().get(0).errorCode(), asClassic.groups().get(0).errorCode()))
        .containsOnly(Errors.GROUP_ID_NOT_FOUND.code());
  }

  private static List<String> listed(RawGroup group, String state, String type) {
    var request =
        new ListGroupsRequestData().setStatesFilter(List.of(state)).setTypesFilter(List.of(type));
    return group.wire.call(ListGroupsResponseData.class, request).groups().stream()
        .map(each -> each.groupId())
        .toList();
  }
}
