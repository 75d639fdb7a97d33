package dev.millrace.group;

import static dev.millrace.coordinator.MemoryQuotas.usedBytes;
import static dev.millrace.group.FakeClassicMember.REBALANCE_MS;
import static dev.millrace.group.FakeClassicMember.SESSION_MS;
import static dev.millrace.group.FakeClassicMember.form;
import static dev.millrace.group.GroupCoordinatorFixture.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.group.api.ClassicGroupRequest.MemberProtocol;
import dev.millrace.group.api.GroupDescription;
import dev.millrace.group.api.GroupState;
import dev.millrace.group.api.MemberIdAndEpoch;
import dev.millrace.group.store.GroupKey;
import dev.millrace.group.store.GroupRecord;
import dev.millrace.group.store.GroupValue;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import java.util.List;
import org.junit.jupiter.api.Test;

class ClassicGroupTest {
  private final GroupCoordinatorFixture fixture = new GroupCoordinatorFixture();
  private final FakeClassicMember a = new FakeClassicMember(fixture);
  private final FakeClassicMember b = new FakeClassicMember(fixture);

  @Test
  void onlyTheLeaderSeesTheMembersAndEachGetsItsOwnAssignment() {
    form(a, b);

    assertThat(a.joined().members()).hasSize(2);
    assertThat(b.joined().members()).isEmpty();
    assertThat(List.of(a.assignment(), b.assignment())).containsExactly(a.id, b.id);
    assertThat(fixture.describe().state()).isEqualTo(GroupState.STABLE);
  }

  @Test
  void steadyHeartbeatsStoreNothing() {
    form(a);
    int stored = fixture.log.size();

    a.idle(10 * SESSION_MS);

    assertThat(fixture.log).hasSize(stored);
  }

  @Test
  void membersThatStartTogetherShareTheFirstGeneration() {
    GroupCoordinatorFixture delaying =
        new GroupCoordinatorFixture("initial-rebalance-delay-ms", "200");
    FakeClassicMember first = new FakeClassicMember(delaying).join();
    delaying.advance(150);
    FakeClassicMember second = new FakeClassicMember(delaying).join();
    delaying.advance(150);
    assertThat(first.joining.isDone()).isFalse();

    delaying.advance(50);

    assertThat(List.of(first.joined().generation(), second.joined().generation())).containsOnly(1);
  }

  @Test
  void aPendingMemberThatNeverReturnsHoldsUpOneSessionAtMost() {
    b.requireKnownMemberId = true;
    b.join();
    a.join();
    assertThat(a.joining.isDone()).isFalse();

    fixture.advance(SESSION_MS);

    assertThat(a.joined().members()).hasSize(1);
    assertRefused(ErrorCode.UNKNOWN_MEMBER_ID, b::join);
  }

  @Test
  void aPendingMemberCanLeave() {
    b.requireKnownMemberId = true;
    b.join();
    a.join();

    fixture.leave(b.id);

    assertThat(a.joined().members()).hasSize(1);
  }

  @Test
  void aMemberThatHeartbeatsButNeverJoinsAgainIsDropped() {
    form(a);
    b.join();

    a.idle(REBALANCE_MS);

    assertThat(b.joined().leaderId()).isEqualTo(b.id);
    assertRefused(ErrorCode.UNKNOWN_MEMBER_ID, a::heartbeat);
  }

  @Test
  void aLeaderThatHeartbeatsButNeverSyncsIsDropped() {
    form(a);
    b.join();
    a.join().joined();
    b.sync();

    a.idle(REBALANCE_MS);

    assertRefused(ErrorCode.REBALANCE_IN_PROGRESS, b::assignment);
    assertThat(b.join().joined().leaderId()).isEqualTo(b.id);
  }

  @Test
  void aFollowerThatHeartbeatsButNeverSyncsIsDropped() {
    a.sessionMs = 2 * REBALANCE_MS;
    form(a);
    b.join();
    a.join().sync();
    b.joined();

    b.idle(REBALANCE_MS);

    assertThat(fixture.memberIds()).containsExactly(a.id);
  }

  @Test
  void aJoinWhileOthersWaitToSyncSendsThemBack() {
    form(a);
    b.join();
    a.join().joined();
    b.sync();

    new FakeClassicMember(fixture).join();

    assertRefused(ErrorCode.REBALANCE_IN_PROGRESS, b::assignment);
    assertRefused(ErrorCode.REBALANCE_IN_PROGRESS, a::sync);
  }

  @Test
  void aRepeatedJoinAnswersTheFirstAndCountsOnce() {
    form(a, b);
    CapturedResponse<?> first = a.join().joining;

    a.join();
    b.join();

    assertRefused(ErrorCode.REBALANCE_IN_PROGRESS, first::get);
    assertThat(a.joined().members()).hasSize(2);
  }

  @Test
  void anUnchangedFollowerJoinsWithoutARebalanceButAChangedOneCausesOne() {
    form(a, b);

    assertThat(b.join().joined().generation()).isEqualTo(a.generation);

    b.protocols = List.of(new MemberProtocol("range", FakeClassicMember.subscription("other")));
    b.join();
    assertRefused(ErrorCode.REBALANCE_IN_PROGRESS, a::heartbeat);
  }

  @Test
  void theProtocolIsThePreferredOneOfThoseThatAllSupport() {
    FakeClassicMember c = new FakeClassicMember(fixture).supporting("sticky", "range");
    form(a.supporting("odd", "range", "sticky"), b.supporting("sticky", "range", "sticky"), c);

    assertThat(a.joined().protocol()).isEqualTo("sticky");
    assertRefused(
        ErrorCode.INCONSISTENT_GROUP_PROTOCOL,
        new FakeClassicMember(fixture).supporting("odd")::join);
    a.heartbeat();
  }

  @Test
  void anyProtocolTypeServesButAGroupHasOneAtATime() {
    a.type = "connect";
    form(a);
    assertRefused(ErrorCode.INCONSISTENT_GROUP_PROTOCOL, b::join);
    assertThat(fixture.describe().protocolType()).isEqualTo("connect");

    fixture.leave(a.id);

    assertThat(b.join().joined().protocolType()).isEqualTo("consumer");
  }

  @Test
  void aRefusedJoinLeavesNoGroupBehind() {
    a.sessionMs = 10;
    b.protocols = List.of();

    assertRefused(ErrorCode.INVALID_SESSION_TIMEOUT, a::join);
    assertRefused(ErrorCode.INCONSISTENT_GROUP_PROTOCOL, b::join);

    assertThat(fixture.coordinator.listGroups()).isEmpty();
    assertThat(usedBytes(fixture.quota)).isZero();
  }

  @Test
  void aCommitIsValidWhileRejoiningButNotOnceTheGenerationHasMovedOn() {
    fixture.topic("t", 1);
    PartitionId partition = fixture.partition("t", 0);
    form(a);
    MemberIdAndEpoch old = a.claim();
    b.join();
    fixture.commit(old, partition, 1);

    a.join().joined();
    assertRefused(ErrorCode.REBALANCE_IN_PROGRESS, () -> fixture.commit(a.claim(), partition, 2));
    a.sync();
    assertRefused(ErrorCode.ILLEGAL_GENERATION, () -> fixture.commit(old, partition, 3));
    assertRefused(
        ErrorCode.UNKNOWN_MEMBER_ID, () -> fixture.commit(fixture.nonMember(), partition, 4));

    assertThat(fixture.offsets()).containsExactly(1L);
  }

  @Test
  void aGenerationSurvivesAReloadOfACompactedLog() {
    form(a, b);
    GroupDescription before = fixture.describe();

    fixture.compact();
    fixture.reload();

    assertThat(fixture.describe())
        .usingRecursiveComparison()
        .ignoringCollectionOrder()
        .isEqualTo(before);
    b.sync();
    assertThat(b.assignment()).isEqualTo(b.id);
  }

  @Test
  void aRebalanceGoesOnAfterAReloadAndStillHasItsDeadline() {
    form(a, b);
    a.join();

    fixture.reload();
    a.join();
    b.idle(REBALANCE_MS);

    assertThat(a.joined().members()).hasSize(1);
  }

  @Test
  void theGenerationStartsAgainAtOne() {
    fixture.log.add(
        new GroupRecord(
            GroupCoordinatorFixture.GROUP,
            GroupKey.METADATA,
            new GroupValue.ClassicMetadata(Integer.MAX_VALUE, GroupState.EMPTY, "", "", "")));
    fixture.reload();

    assertThat(a.join().joined().generation()).isEqualTo(1);
  }
}
