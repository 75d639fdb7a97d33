package dev.millrace.group;

import static dev.millrace.group.FakeClassicMember.form;
import static dev.millrace.group.FakeConsumer.reconcile;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.group.api.MemberIdAndEpoch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FastTakeoverTest {
  private final GroupCoordinatorFixture fixture = new GroupCoordinatorFixture();
  private final FakeClassicMember member = new FakeClassicMember(fixture);

  @ParameterizedTest
  @ValueSource(ints = {300, 3_000, 10_000})
  void aClassicMemberHasItsHeartbeatIntervalAndASecondToComeBack(int intervalMs) {
    form(member);
    member.heartbeat();
    fixture.advance(intervalMs);
    member.heartbeat();

    member.disconnect();

    assertGoneAfter(fixture, intervalMs + 1_000);
    assertThat(fixture.reports)
        .singleElement()
        .asString()
        .contains(member.id, "closed its connections");
  }

  @Test
  void oneEarlyHeartbeatDoesNotShrinkTheIntervalMuch() {
    form(member);
    member.idle(6_000);
    member.heartbeat();
    member.heartbeat();

    member.disconnect();

    assertGoneAfter(fixture, 2_250 + 1_000);
  }

  @Test
  void aMemberThatReconnectsKeepsItsPlace() {
    form(member);
    member.disconnect();
    fixture.advance(3_900);

    member.heartbeat();

    assertGoneAfter(fixture, FakeClassicMember.SESSION_MS);
  }

  @Test
  void onlyTheLastConnectionCounts() {
    fixture.topic("t", 1);
    form(member);
    fixture.commit(
        new MemberIdAndEpoch(member.id, null, member.generation, fixture.connect()),
        fixture.partition("t", 0),
        1);

    member.disconnect();

    assertGoneAfter(fixture, FakeClassicMember.SESSION_MS);
  }

  @Test
  void aCloseByTheBrokerSaysNothing() {
    form(member);

    fixture.coordinator.onConnectionClosed(member.connection, false);

    assertGoneAfter(fixture, FakeClassicMember.SESSION_MS);
  }

  @Test
  void aStaticMemberKeepsItsSession() {
    form(member.named("i"));

    member.disconnect();

    assertGoneAfter(fixture, FakeClassicMember.SESSION_MS);
  }

  @Test
  void aNewCoordinatorGrantsAFullSession() {
    form(member);
    member.disconnect();

    fixture.reload();

    assertGoneAfter(fixture, FakeClassicMember.SESSION_MS);
  }

  @Test
  void aMemberThatDiesWhileWaitingToJoinGoesToo() {
    form(member);

    new FakeClassicMember(fixture).join().disconnect();
    fixture.advance(4_000);

    assertThat(fixture.memberIds()).containsExactly(member.id);
  }

  @Test
  void theSettingTurnsItOff() {
    GroupCoordinatorFixture slow = new GroupCoordinatorFixture("fast-takeover", "false");
    FakeConsumer consumer = new FakeConsumer(slow, "a", "t").heartbeat();
    assertThat(consumer.ping().intervalMs()).isEqualTo(5_000);

    consumer.disconnect();

    assertGoneAfter(slow, 45_000);
  }

  @Test
  void aStandbyHeartbeatsJustAfterTheTakeoverFallsDue() {
    fixture.topic("t", 1);
    FakeConsumer active = new FakeConsumer(fixture, "a", "t");
    FakeConsumer standby = new FakeConsumer(fixture, "b", "t");
    reconcile(active, standby);
    active.disconnect();
    long closedMs = fixture.monotonicMs();

    while (standby.heartbeat().owned.isEmpty()) {
      fixture.advance(standby.ping().intervalMs());
    }

    assertThat(fixture.monotonicMs() - closedMs).isBetween(1_400L, 1_500L);
  }

  private static void assertGoneAfter(GroupCoordinatorFixture fixture, long ms) {
    fixture.advance(ms - 1);
    assertThat(fixture.memberIds()).hasSize(1);
    fixture.advance(1);
    assertThat(fixture.memberIds()).isEmpty();
  }
}
