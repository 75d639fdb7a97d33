package dev.millrace.group;

import static dev.millrace.coordinator.Quotas.usedBytes;
import static dev.millrace.group.ClassicPeer.REBALANCE_MS;
import static dev.millrace.group.ClassicPeer.SESSION_MS;
import static dev.millrace.group.ClassicPeer.form;
import static dev.millrace.group.Rig.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.group.api.Claim;
import dev.millrace.group.api.ClassicRequest.Offer;
import dev.millrace.group.api.GroupDescription;
import dev.millrace.group.api.GroupState;
import dev.millrace.group.store.Entry;
import dev.millrace.group.store.Key;
import dev.millrace.group.store.Value;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import java.util.List;
import org.junit.jupiter.api.Test;

class ClassicGroupTest {
  private final Rig rig = new Rig();
  private final ClassicPeer a = new ClassicPeer(rig);
  private final ClassicPeer b = new ClassicPeer(rig);

  @Test
  void onlyTheLeaderSeesTheMembersAndEachGetsItsOwnShare() {
    form(a, b);

    assertThat(a.joined().peers()).hasSize(2);
    assertThat(b.joined().peers()).isEmpty();
    assertThat(List.of(a.share(), b.share())).containsExactly(a.id, b.id);
    assertThat(rig.describe().state()).isEqualTo(GroupState.STABLE);
  }

  @Test
  void steadyHeartbeatsStoreNothing() {
    form(a);
    int stored = rig.log.size();

    a.idle(10 * SESSION_MS);

    assertThat(rig.log).hasSize(stored);
  }

  @Test
  void membersThatStartTogetherShareTheFirstGeneration() {
    Rig delaying = new Rig("initial-rebalance-delay-ms", "200");
    ClassicPeer first = new ClassicPeer(delaying).join();
    delaying.pass(150);
    ClassicPeer second = new ClassicPeer(delaying).join();
    delaying.pass(150);
    assertThat(first.joining.isDone()).isFalse();

    delaying.pass(50);

    assertThat(List.of(first.joined().generation(), second.joined().generation())).containsOnly(1);
  }

  @Test
  void aMemberThatWasToldItsIdAndNeverReturnsHoldsUpOneSessionAtMost() {
    b.idFirst = true;
    b.join();
    a.join();
    assertThat(a.joining.isDone()).isFalse();

    rig.pass(SESSION_MS);

    assertThat(a.joined().peers()).hasSize(1);
    assertRefused(ErrorCode.UNKNOWN_MEMBER_ID, b::join);
  }

  @Test
  void aMemberThatWasOnlyToldItsIdCanLeave() {
    b.idFirst = true;
    b.join();
    a.join();

    rig.leave(b.id);

    assertThat(a.joined().peers()).hasSize(1);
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

    assertRefused(ErrorCode.REBALANCE_IN_PROGRESS, b::share);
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

    assertThat(rig.memberIds()).containsExactly(a.id);
  }

  @Test
  void aJoinWhileOthersWaitToSyncSendsThemBack() {
    form(a);
    b.join();
    a.join().joined();
    b.sync();

    new ClassicPeer(rig).join();

    assertRefused(ErrorCode.REBALANCE_IN_PROGRESS, b::share);
    assertRefused(ErrorCode.REBALANCE_IN_PROGRESS, a::sync);
  }

  @Test
  void aRepeatedJoinAnswersTheFirstAndCountsOnce() {
    form(a, b);
    Later<?> first = a.join().joining;

    a.join();
    b.join();

    assertRefused(ErrorCode.REBALANCE_IN_PROGRESS, first::get);
    assertThat(a.joined().peers()).hasSize(2);
  }

  @Test
  void anUnchangedFollowerJoinsWithoutARebalanceButAChangedOneCausesOne() {
    form(a, b);

    assertThat(b.join().joined().generation()).isEqualTo(a.generation);

    b.offers = List.of(new Offer("range", ClassicPeer.subscription("other")));
    b.join();
    assertRefused(ErrorCode.REBALANCE_IN_PROGRESS, a::heartbeat);
  }

  @Test
  void theProtocolIsTheFavouriteOfThoseThatAllSpeak() {
    ClassicPeer c = new ClassicPeer(rig).speaking("sticky", "range");
    form(a.speaking("odd", "range", "sticky"), b.speaking("sticky", "range", "sticky"), c);

    assertThat(a.joined().protocol()).isEqualTo("sticky");
    assertRefused(
        ErrorCode.INCONSISTENT_GROUP_PROTOCOL, new ClassicPeer(rig).speaking("odd")::join);
    a.heartbeat();
  }

  @Test
  void anyProtocolTypeServesButAGroupHasOneAtATime() {
    a.type = "connect";
    form(a);
    assertRefused(ErrorCode.INCONSISTENT_GROUP_PROTOCOL, b::join);
    assertThat(rig.describe().protocolType()).isEqualTo("connect");

    rig.leave(a.id);

    assertThat(b.join().joined().protocolType()).isEqualTo("consumer");
  }

  @Test
  void aRefusedJoinLeavesNoGroupBehind() {
    a.sessionMs = 10;
    b.offers = List.of();

    assertRefused(ErrorCode.INVALID_SESSION_TIMEOUT, a::join);
    assertRefused(ErrorCode.INCONSISTENT_GROUP_PROTOCOL, b::join);

    assertThat(rig.coordinator.list()).isEmpty();
    assertThat(usedBytes(rig.quota)).isZero();
  }

  @Test
  void aCommitStandsWhileRejoiningButNotOnceTheGenerationHasMovedOn() {
    rig.topic("t", 1);
    PartitionId partition = rig.partition("t", 0);
    form(a);
    Claim old = a.claim();
    b.join();
    rig.commit(old, partition, 1);

    a.join().joined();
    assertRefused(ErrorCode.REBALANCE_IN_PROGRESS, () -> rig.commit(a.claim(), partition, 2));
    a.sync();
    assertRefused(ErrorCode.ILLEGAL_GENERATION, () -> rig.commit(old, partition, 3));
    assertRefused(ErrorCode.UNKNOWN_MEMBER_ID, () -> rig.commit(rig.outsider(), partition, 4));

    assertThat(rig.offsets()).containsExactly(1L);
  }

  @Test
  void aGenerationSurvivesAReloadOfACompactedLog() {
    form(a, b);
    GroupDescription before = rig.describe();

    rig.compact();
    rig.reload();

    assertThat(rig.describe())
        .usingRecursiveComparison()
        .ignoringCollectionOrder()
        .isEqualTo(before);
    b.sync();
    assertThat(b.share()).isEqualTo(b.id);
  }

  @Test
  void aRebalanceGoesOnAfterAReloadAndStillHasItsDeadline() {
    form(a, b);
    a.join();

    rig.reload();
    a.join();
    b.idle(REBALANCE_MS);

    assertThat(a.joined().peers()).hasSize(1);
  }

  @Test
  void theGenerationStartsAgainAtOne() {
    rig.log.add(
        new Entry(
            Rig.GROUP,
            Key.HEAD,
            new Value.ClassicHead(Integer.MAX_VALUE, GroupState.EMPTY, "", "", "")));
    rig.reload();

    assertThat(a.join().joined().generation()).isEqualTo(1);
  }
}
