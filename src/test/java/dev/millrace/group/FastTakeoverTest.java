package dev.millrace.group;

import static dev.millrace.group.ClassicPeer.form;
import static dev.millrace.group.ConsumerPeer.settle;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.group.api.Claim;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FastTakeoverTest {
  private final Rig rig = new Rig();
  private final ClassicPeer member = new ClassicPeer(rig);

  @ParameterizedTest
  @ValueSource(ints = {300, 3_000, 10_000})
  void aClassicMemberHasItsHeartbeatGapAndASecondToComeBack(int gapMs) {
    form(member);
    member.heartbeat();
    rig.pass(gapMs);
    member.heartbeat();

    member.hangUp();

    assertGoneAfter(rig, gapMs + 1_000);
    assertThat(rig.reports)
        .singleElement()
        .asString()
        .contains(member.id, "closed its connections");
  }

  @Test
  void oneEarlyHeartbeatDoesNotShrinkTheGapMuch() {
    form(member);
    member.idle(6_000);
    member.heartbeat();
    member.heartbeat();

    member.hangUp();

    assertGoneAfter(rig, 2_250 + 1_000);
  }

  @Test
  void aMemberThatReconnectsKeepsItsPlace() {
    form(member);
    member.hangUp();
    rig.pass(3_900);

    member.heartbeat();

    assertGoneAfter(rig, ClassicPeer.SESSION_MS);
  }

  @Test
  void onlyTheLastConnectionCounts() {
    rig.topic("t", 1);
    form(member);
    rig.commit(
        new Claim(member.id, null, member.generation, rig.connect()), rig.partition("t", 0), 1);

    member.hangUp();

    assertGoneAfter(rig, ClassicPeer.SESSION_MS);
  }

  @Test
  void aCloseByTheBrokerSaysNothing() {
    form(member);

    rig.coordinator.disconnected(member.connection, false);

    assertGoneAfter(rig, ClassicPeer.SESSION_MS);
  }

  @Test
  void aStaticMemberKeepsItsSession() {
    form(member.named("i"));

    member.hangUp();

    assertGoneAfter(rig, ClassicPeer.SESSION_MS);
  }

  @Test
  void aNewCoordinatorGrantsAFullSession() {
    form(member);
    member.hangUp();

    rig.reload();

    assertGoneAfter(rig, ClassicPeer.SESSION_MS);
  }

  @Test
  void aMemberThatDiesWhileWaitingToJoinGoesToo() {
    form(member);

    new ClassicPeer(rig).join().hangUp();
    rig.pass(4_000);

    assertThat(rig.memberIds()).containsExactly(member.id);
  }

  @Test
  void theSettingTurnsItOff() {
    Rig slow = new Rig("fast-takeover", "false");
    ConsumerPeer consumer = new ConsumerPeer(slow, "a", "t").beat();
    assertThat(consumer.ping().intervalMs()).isEqualTo(5_000);

    consumer.hangUp();

    assertGoneAfter(slow, 45_000);
  }

  @Test
  void aStandbyIsCalledBackJustAfterTheTakeoverFallsDue() {
    rig.topic("t", 1);
    ConsumerPeer active = new ConsumerPeer(rig, "a", "t");
    ConsumerPeer standby = new ConsumerPeer(rig, "b", "t");
    settle(active, standby);
    active.hangUp();
    long closedMs = rig.steadyMs();

    while (standby.beat().owned.isEmpty()) {
      rig.pass(standby.ping().intervalMs());
    }

    assertThat(rig.steadyMs() - closedMs).isBetween(1_400L, 1_500L);
  }

  private static void assertGoneAfter(Rig rig, long ms) {
    rig.pass(ms - 1);
    assertThat(rig.memberIds()).hasSize(1);
    rig.pass(1);
    assertThat(rig.memberIds()).isEmpty();
  }
}
