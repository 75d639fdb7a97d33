package dev.millrace.group;

import static dev.millrace.group.ClassicPeer.form;
import static dev.millrace.group.ConsumerPeer.settle;
import static dev.millrace.group.Rig.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.group.api.ClassicRequest.Offer;
import dev.millrace.group.api.ConsumerHeartbeat;
import dev.millrace.group.api.GroupRequest.Leave;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class StaticMembersTest {
  private final Rig rig = new Rig();
  private final ClassicPeer a = new ClassicPeer(rig).named("a");
  private final ClassicPeer b = new ClassicPeer(rig).named("b");

  @Test
  void aReturningClassicMemberGetsItsShareWithoutARebalanceAndFencesTheOld() {
    form(a, b);

    ClassicPeer again = new ClassicPeer(rig).named("b").join();
    rig.reload();
    again.sync();

    assertThat(again.share()).isEqualTo(b.id);
    a.heartbeat();
    assertRefused(ErrorCode.FENCED_INSTANCE_ID, b::heartbeat);
    assertRefused(ErrorCode.FENCED_INSTANCE_ID, b::join);
  }

  @Test
  void aReturningLeaderIsKeptFromAssigning() {
    form(a, b);
    ClassicPeer recent = new ClassicPeer(rig).named("a").join();
    assertThat(recent.joined().skipAssignment()).isTrue();
    assertThat(recent.joined().leaderId()).isEqualTo(recent.id);

    ClassicPeer old = new ClassicPeer(rig).named("a");
    old.canSkipAssignment = false;

    assertThat(old.join().joined().leaderId()).isEqualTo(recent.id);
    assertThat(old.joined().peers()).isEmpty();
  }

  @Test
  void aReturnWithOtherTopicsRebalances() {
    form(a, b);
    ClassicPeer again = new ClassicPeer(rig).named("b");
    again.offers = List.of(new Offer("range", ClassicPeer.subscription("other")));

    again.join();

    assertRefused(ErrorCode.REBALANCE_IN_PROGRESS, a::heartbeat);
  }

  @Test
  void aReturnWhileTheLeaderAssignsToTheOldIdRebalances() {
    form(a, b);
    a.join();
    b.join().sync();

    new ClassicPeer(rig).named("b").join();

    assertRefused(ErrorCode.FENCED_INSTANCE_ID, b::share);
    assertRefused(ErrorCode.REBALANCE_IN_PROGRESS, a::sync);
  }

  @Test
  void aStaticLeaderThatMissesARebalanceStaysButNoLongerLeads() {
    form(a, b);
    b.speaking("range", "other").join();

    a.idle(ClassicPeer.REBALANCE_MS);

    assertThat(b.joined().leaderId()).isEqualTo(b.id);
    assertThat(b.joined().peers()).hasSize(2);
  }

  @Test
  void anOperatorRemovesAMemberByItsInstanceId() {
    form(a, b);

    assertRefused(
        ErrorCode.FENCED_INSTANCE_ID, () -> rig.coordinator.leave(new Leave(Rig.GROUP, a.id, "b")));
    rig.coordinator.leave(new Leave(Rig.GROUP, "", "b"));

    assertThat(rig.memberIds()).containsExactly(a.id);
  }

  @Test
  void aConsumersPartitionsWaitForItsReturn() {
    rig.topic("t", 2);
    ConsumerPeer one = new ConsumerPeer(rig, "one", "t").named("i");
    ConsumerPeer other = new ConsumerPeer(rig, "other", "t");
    settle(one, other);
    Set<PartitionId> held = one.owned;
    ConsumerPeer next = new ConsumerPeer(rig, "next", "t").named("i");
    assertRefused(ErrorCode.UNRELEASED_INSTANCE_ID, next::beat);

    one.leave(ConsumerHeartbeat.AWAY);
    rig.reload();

    assertThat(other.beat().owned).hasSize(1);
    assertThat(next.beat().owned).isEqualTo(held);
    one.epoch = 1;
    assertRefused(ErrorCode.FENCED_INSTANCE_ID, one::beat);
  }

  @Test
  void nobodyWaitsForAConsumerThatIsAwayToLetGo() {
    rig.topic("t", 2);
    ConsumerPeer one = new ConsumerPeer(rig, "one", "t").named("i").beat();
    one.leave(ConsumerHeartbeat.AWAY);

    assertThat(new ConsumerPeer(rig, "other", "t").beat().owned).hasSize(1);
  }
}
