package dev.millrace.group;

import static dev.millrace.group.ConsumerPeer.settle;
import static dev.millrace.group.Rig.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.group.api.Claim;
import dev.millrace.group.api.GroupProtocol;
import dev.millrace.group.api.GroupState;
import dev.millrace.group.api.MemberDescription;
import dev.millrace.group.store.Entry;
import dev.millrace.group.store.Key;
import dev.millrace.group.store.Value;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AssignedGroupTest {
  private final Rig rig = new Rig();
  private final ConsumerPeer a = new ConsumerPeer(rig, "a", "t");
  private final ConsumerPeer b = new ConsumerPeer(rig, "b", "t");

  @BeforeEach
  void createTopic() {
    rig.topic("t", 2);
  }

  @Test
  void aPartitionMovesOnlyAfterItsReaderHasLetGo() {
    a.beat();
    assertThat(b.beat().owned).isEmpty();
    assertThat(a.beat().indexes()).containsExactly(0);
    assertThat(b.beat().owned).isEmpty();
    assertThat(rig.describe().state()).isEqualTo(GroupState.RECONCILING);

    a.beat();

    assertThat(b.beat().indexes()).containsExactly(1);
    assertThat(rig.describe().state()).isEqualTo(GroupState.STABLE);
  }

  @Test
  void steadyHeartbeatsStoreAndRepeatNothing() {
    settle(a, b);
    int stored = rig.log.size();

    a.beat();

    assertThat(a.ping().partitions()).isNull();
    assertThat(rig.log).hasSize(stored);
  }

  @Test
  void aStandbyIsPromotedWhenAPartitionIsAddedOrAMemberLeaves() {
    ConsumerPeer c = new ConsumerPeer(rig, "c", "t");
    ConsumerPeer d = new ConsumerPeer(rig, "d", "t");
    settle(a, b, c, d);
    assertThat(rig.describe().members())
        .filteredOn(it -> it.role() == MemberDescription.Role.STANDBY)
        .hasSize(2);

    rig.topic("t", 3);
    assertThat(c.beat().indexes()).containsExactly(2);
    a.leave(ConsumerPeer.LEAVING);

    assertThat(d.beat().indexes()).containsExactly(0);
  }

  @Test
  void aMemberThatNeverLetsGoIsDroppedAfterItsRebalanceTimeoutEvenAcrossAReload() {
    a.beat();
    b.beat();
    a.send();
    rig.reload();

    rig.pass(ConsumerPeer.REBALANCE_MS - 1);
    a.send();
    rig.pass(1);

    assertThat(b.beat().owned).hasSize(2);
    assertRefused(ErrorCode.UNKNOWN_MEMBER_ID, a::beat);
  }

  @Test
  void aMemberThatMissedAnswersIsNotFenced() {
    a.beat();
    rig.topic("t", 3);
    a.send();
    rig.topic("t", 4);
    a.send();

    assertThat(a.beat().owned).hasSize(4);
  }

  @Test
  void anyOtherEpochIsFencedAndTheMemberCanJoinAgain() {
    a.beat().epoch += 5;
    assertRefused(ErrorCode.FENCED_MEMBER_EPOCH, a::beat);

    a.epoch = 0;
    a.owned = Set.of();

    assertThat(a.beat().owned).hasSize(2);
  }

  @Test
  void aCommitStandsForAsLongAsThePartitionIsHeld() {
    PartitionId kept = rig.partition("t", 0);
    PartitionId moved = rig.partition("t", 1);
    Claim early = a.beat().claim();
    b.beat();
    rig.commit(a.beat().claim(), moved, 1);
    settle(a, b);

    rig.commit(early, kept, 2);
    assertRefused(ErrorCode.STALE_MEMBER_EPOCH, () -> rig.commit(early, moved, 3));
    assertRefused(ErrorCode.STALE_MEMBER_EPOCH, () -> rig.commit(a.claim(), moved, 4));
    b.leave(ConsumerPeer.LEAVING);
    assertThat(a.beat().owned).contains(moved);
    assertRefused(ErrorCode.STALE_MEMBER_EPOCH, () -> rig.commit(early, moved, 5));

    assertThat(rig.offsets()).containsExactly(1L, 2L);
  }

  @Test
  void aMemberMayCommitForATopicThatNobodyIsAssigned() {
    rig.topic("side", 1);

    rig.commit(a.beat().claim(), rig.partition("side", 0), 9);

    assertThat(rig.offsets()).containsExactly(9L);
  }

  @Test
  void epochsStartAgainAtOneAndCommitsGoOn() {
    rig.log.add(new Entry(Rig.GROUP, Key.HEAD, new Value.AssignedHead(Integer.MAX_VALUE - 1)));
    rig.reload();
    a.beat();
    rig.topic("t", 3);

    assertThat(a.beat().epoch).isEqualTo(1);
    assertThat(rig.commit(a.claim(), rig.partition("t", 0), 1)).isEmpty();
  }

  @Test
  void aTopicIsPickedUpWhenCreatedAndAnewWhenReCreated() {
    ConsumerPeer early = new ConsumerPeer(rig, "early", "late").beat();
    rig.topic("late", 1);
    PartitionId first = rig.partition("late", 0);
    assertThat(early.beat().owned).containsExactly(first);

    rig.deleteTopic("late");
    rig.topic("late", 1);
    settle(early);

    assertThat(early.owned).containsExactly(rig.partition("late", 0)).doesNotContain(first);
  }

  @Test
  void anOffsetInADeletedTopicCannotBeCommittedToItsNamesake() {
    Claim before = a.beat().claim();
    rig.deleteTopic("t");
    rig.topic("t", 2);
    PartitionId namesake = rig.partition("t", 0);

    assertRefused(ErrorCode.STALE_MEMBER_EPOCH, () -> rig.commit(before, namesake, 5));
    assertThat(a.beat().owned).isEmpty();
    assertRefused(ErrorCode.STALE_MEMBER_EPOCH, () -> rig.commit(a.claim(), namesake, 5));
    settle(a);
    assertRefused(ErrorCode.STALE_MEMBER_EPOCH, () -> rig.commit(before, namesake, 5));
    assertThat(rig.offsets()).isEmpty();
  }

  @Test
  void aPatternFollowsTopicsAndLosesNothingWhileItIsMatchedAgain() {
    a.topics = List.of();
    a.pattern = "t|quakes-.*";
    a.beat();
    rig.topic("quakes-us", 1);
    rig.topic("not-quakes-us", 1);
    rig.finishMatching();
    assertThat(a.beat().owned).hasSize(3);

    rig.reload();
    assertThat(a.beat().owned).hasSize(3);

    a.pattern = "quakes-.*";
    a.beat();
    rig.finishMatching();
    assertThat(a.beat().owned).containsExactly(rig.partition("quakes-us", 0));
  }

  @ParameterizedTest
  @ValueSource(strings = {"(", "a**", "(?=x)", "((a{999}){999}){999}", "(a{999}\\Q\\E{999})"})
  void aWrongOrCostlyPatternIsRefused(String pattern) {
    a.pattern = pattern;

    assertRefused(ErrorCode.INVALID_REGULAR_EXPRESSION, a::beat);
  }

  @Test
  void aPatternOfManyPlainRepeatsIsFine() {
    a.pattern = "\\w{8}-(\\w{4}-){3}\\w{12}\\.[a-z]{1,200}";

    assertThat(a.beat().epoch).isPositive();
  }

  @Test
  void rangeKeepsEqualPartitionsOfLikeTopicsTogether() {
    rig.topic("t", 5);
    rig.topic("u", 5);
    ConsumerPeer[] peers = {a, b, new ConsumerPeer(rig, "c")};
    for (ConsumerPeer peer : peers) {
      peer.topics = List.of("t", "u");
      peer.assignor = "range";
    }
    settle(peers);
    rig.topic("t", 7);
    settle(peers);
    rig.topic("u", 7);
    settle(peers);

    assertThat(rig.describe().assignor()).isEqualTo("range");
    assertThat(Stream.of(peers).map(peer -> peer.owned.size())).containsExactlyInAnyOrder(4, 4, 6);
    for (ConsumerPeer peer : peers) {
      assertThat(peer.indexes().stream().distinct()).hasSize(peer.owned.size() / 2);
    }
  }

  @Test
  void anUnknownAssignorIsRefusedWithTheChoices() {
    a.assignor = "sticky";

    assertThat(assertRefused(ErrorCode.UNSUPPORTED_ASSIGNOR, a::beat))
        .hasMessageContaining("uniform or range");
  }

  @Test
  void protocolsDoNotMixButAnEmptyGroupChangesAndKeepsItsOffsets() {
    ClassicPeer classic = new ClassicPeer(rig);
    rig.commit(a.beat().claim(), rig.partition("t", 0), 7);
    assertThat(assertRefused(ErrorCode.INCONSISTENT_GROUP_PROTOCOL, classic::join))
        .hasMessageContaining("group.protocol=consumer");

    a.leave(ConsumerPeer.LEAVING);
    ClassicPeer.form(classic);
    rig.reload();

    assertThat(assertRefused(ErrorCode.INCONSISTENT_GROUP_PROTOCOL, b::beat))
        .hasMessageContaining("group.protocol=classic");
    assertThat(rig.describe().protocol()).isEqualTo(GroupProtocol.CLASSIC);
    assertThat(rig.offsets()).containsExactly(7L);
  }

  @Test
  void aThousandMembersSettleWithAFewRecordsEach() {
    String[] topics = IntStream.range(0, 50).mapToObj(n -> "wide-" + n).toArray(String[]::new);
    Stream.of(topics).forEach(topic -> rig.topic(topic, 100));
    ConsumerPeer[] peers =
        IntStream.range(0, 1_000)
            .mapToObj(n -> new ConsumerPeer(rig, "m" + n, topics))
            .toArray(ConsumerPeer[]::new);

    settle(peers);

    assertThat(peers).allMatch(peer -> peer.owned.size() == 5);
    assertThat(rig.log).hasSizeLessThan(6 * peers.length);
    int stored = rig.log.size();
    peers[0].leave(ConsumerPeer.LEAVING);
    settle(Arrays.copyOfRange(peers, 1, peers.length));
    assertThat(rig.log).hasSize(stored + 1 + 2 * 5);
  }
}
