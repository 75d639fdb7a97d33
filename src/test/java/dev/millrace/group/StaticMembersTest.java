package dev.millrace.group;

import static dev.millrace.group.FakeClassicMember.form;
import static dev.millrace.group.FakeConsumer.reconcile;
import static dev.millrace.group.GroupCoordinatorFixture.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.group.api.ClassicGroupRequest.MemberProtocol;
import dev.millrace.group.api.ConsumerGroupHeartbeat;
import dev.millrace.group.api.GroupRequest.LeaveGroup;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class StaticMembersTest {
  private final GroupCoordinatorFixture fixture = new GroupCoordinatorFixture();
  private final FakeClassicMember a = new FakeClassicMember(fixture).named("a");
  private final FakeClassicMember b = new FakeClassicMember(fixture).named("b");

  @Test
  void aReturningClassicMemberGetsItsAssignmentWithoutARebalanceAndFencesTheOld() {
    form(a, b);

    FakeClassicMember again = new FakeClassicMember(fixture).named("b").join();
    fixture.reload();
    again.sync();

    assertThat(again.assignment()).isEqualTo(b.id);
    a.heartbeat();
    assertRefused(ErrorCode.FENCED_INSTANCE_ID, b::heartbeat);
    assertRefused(ErrorCode.FENCED_INSTANCE_ID, b::join);
  }

  @Test
  void aReturningLeaderIsKeptFromAssigning() {
    form(a, b);
    FakeClassicMember recent = new FakeClassicMember(fixture).named("a").join();
    assertThat(recent.joined().skipAssignment()).isTrue();
    assertThat(recent.joined().leaderId()).isEqualTo(recent.id);

    FakeClassicMember old = new FakeClassicMember(fixture).named("a");
    old.canSkipAssignment = false;

    assertThat(old.join().joined().leaderId()).isEqualTo(recent.id);
    assertThat(old.joined().members()).isEmpty();
  }

  @Test
  void aReturnWithOtherTopicsRebalances() {
    form(a, b);
    FakeClassicMember again = new FakeClassicMember(fixture).named("b");
    again.protocols = List.of(new MemberProtocol("range", FakeClassicMember.subscription("other")));

    again.join();

    assertRefused(ErrorCode.REBALANCE_IN_PROGRESS, a::heartbeat);
  }

  @Test
  void aReturnWhileTheLeaderAssignsToTheOldIdRebalances() {
    form(a, b);
    a.join();
    b.join().sync();

    new FakeClassicMember(fixture).named("b").join();

    assertRefused(ErrorCode.FENCED_INSTANCE_ID, b::assignment);
    assertRefused(ErrorCode.REBALANCE_IN_PROGRESS, a::sync);
  }

  @Test
  void aStaticLeaderThatMissesARebalanceStaysButNoLongerLeads() {
    form(a, b);
    b.supporting("range", "other").join();

    a.idle(FakeClassicMember.REBALANCE_MS);

    assertThat(b.joined().leaderId()).isEqualTo(b.id);
    assertThat(b.joined().members()).hasSize(2);
  }

  @Test
  void anOperatorRemovesAMemberByItsInstanceId() {
    form(a, b);

    assertRefused(
        ErrorCode.FENCED_INSTANCE_ID,
        () ->
            fixture.coordinator.leaveGroup(
                new LeaveGroup(GroupCoordinatorFixture.GROUP, a.id, "b")));
    fixture.coordinator.leaveGroup(new LeaveGroup(GroupCoordinatorFixture.GROUP, "", "b"));

    assertThat(fixture.memberIds()).containsExactly(a.id);
  }

  @Test
  void aConsumersPartitionsWaitForItsReturn() {
    fixture.topic("t", 2);
    FakeConsumer one = new FakeConsumer(fixture, "one", "t").named("i");
    FakeConsumer other = new FakeConsumer(fixture, "other", "t");
    reconcile(one, other);
    Set<PartitionId> held = one.owned;
    FakeConsumer next = new FakeConsumer(fixture, "next", "t").named("i");
    assertRefused(ErrorCode.UNRELEASED_INSTANCE_ID, next::heartbeat);

    one.leave(ConsumerGroupHeartbeat.STATIC_LEAVE_EPOCH);
    fixture.reload();

    assertThat(other.heartbeat().owned).hasSize(1);
    assertThat(next.heartbeat().owned).isEqualTo(held);
    one.epoch = 1;
    assertRefused(ErrorCode.FENCED_INSTANCE_ID, one::heartbeat);
  }

  @Test
  void nobodyWaitsForAConsumerThatLeftStaticallyToRevoke() {
    fixture.topic("t", 2);
    FakeConsumer one = new FakeConsumer(fixture, "one", "t").named("i").heartbeat();
    one.leave(ConsumerGroupHeartbeat.STATIC_LEAVE_EPOCH);

    assertThat(new FakeConsumer(fixture, "other", "t").heartbeat().owned).hasSize(1);
  }
}
