package dev.millrace.group;

import static dev.millrace.group.FakeConsumer.reconcile;
import static dev.millrace.group.GroupCoordinatorFixture.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.group.api.GroupProtocol;
import dev.millrace.group.api.GroupState;
import dev.millrace.group.api.MemberDescription;
import dev.millrace.group.api.MemberIdAndEpoch;
import dev.millrace.group.store.GroupKey;
import dev.millrace.group.store.GroupRecord;
import dev.millrace.group.store.GroupValue;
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

class ConsumerGroupTest {
  private final GroupCoordinatorFixture fixture = new GroupCoordinatorFixture();
  private final FakeConsumer a = new FakeConsumer(fixture, "a", "t");
  private final FakeConsumer b = new FakeConsumer(fixture, "b", "t");

  @BeforeEach
  void createTopic() {
    fixture.topic("t", 2);
  }

  @Test
  void aPartitionMovesOnlyAfterItsOwnerHasRevokedIt() {
    a.heartbeat();
    assertThat(b.heartbeat().owned).isEmpty();
    assertThat(a.heartbeat().indexes()).containsExactly(0);
    assertThat(b.heartbeat().owned).isEmpty();
    assertThat(fixture.describe().state()).isEqualTo(GroupState.RECONCILING);

    a.heartbeat();

    assertThat(b.heartbeat().indexes()).containsExactly(1);
    assertThat(fixture.describe().state()).isEqualTo(GroupState.STABLE);
  }

  @Test
  void steadyHeartbeatsStoreAndRepeatNothing() {
    reconcile(a, b);
    int stored = fixture.log.size();

    a.heartbeat();

    assertThat(a.ping().partitions()).isNull();
    assertThat(fixture.log).hasSize(stored);
  }

  @Test
  void aStandbyIsPromotedWhenAPartitionIsAddedOrAMemberLeaves() {
    FakeConsumer c = new FakeConsumer(fixture, "c", "t");
    FakeConsumer d = new FakeConsumer(fixture, "d", "t");
    reconcile(a, b, c, d);
    assertThat(fixture.describe().members())
        .filteredOn(it -> it.role() == MemberDescription.Role.STANDBY)
        .hasSize(2);

    fixture.topic("t", 3);
    assertThat(c.heartbeat().indexes()).containsExactly(2);
    a.leave(FakeConsumer.LEAVING);

    assertThat(d.heartbeat().indexes()).containsExactly(0);
  }

  @Test
  void aMemberThatNeverRevokesIsFencedAfterItsRebalanceTimeoutEvenAcrossAReload() {
    a.heartbeat();
    b.heartbeat();
    a.send();
    fixture.reload();

    fixture.advance(FakeConsumer.REBALANCE_MS - 1);
    a.send();
    fixture.advance(1);

    assertThat(b.heartbeat().owned).hasSize(2);
    assertRefused(ErrorCode.UNKNOWN_MEMBER_ID, a::heartbeat);
  }

  @Test
  void aMemberThatMissedResponsesIsNotFenced() {
    a.heartbeat();
    fixture.topic("t", 3);
    a.send();
    fixture.topic("t", 4);
    a.send();

    assertThat(a.heartbeat().owned).hasSize(4);
  }

  @Test
  void anyOtherEpochIsFencedAndTheMemberCanJoinAgain() {
    a.heartbeat().epoch += 5;
    assertRefused(ErrorCode.FENCED_MEMBER_EPOCH, a::heartbeat);

    a.epoch = 0;
    a.owned = Set.of();

    assertThat(a.heartbeat().owned).hasSize(2);
  }

  @Test
  void aCommitIsValidForAsLongAsThePartitionIsOwned() {
    PartitionId kept = fixture.partition("t", 0);
    PartitionId moved = fixture.partition("t", 1);
    MemberIdAndEpoch early = a.heartbeat().claim();
    b.heartbeat();
    fixture.commit(a.heartbeat().claim(), moved, 1);
    reconcile(a, b);

    fixture.commit(early, kept, 2);
    assertRefused(ErrorCode.STALE_MEMBER_EPOCH, () -> fixture.commit(early, moved, 3));
    b.leave(FakeConsumer.LEAVING);
    assertThat(a.heartbeat().owned).contains(moved);
    assertRefused(ErrorCode.STALE_MEMBER_EPOCH, () -> fixture.commit(early, moved, 5));

    assertThat(fixture.offsets()).containsExactly(1L, 2L);
  }

  @Test
  void aMemberMayCommitForATopicThatNobodyIsAssigned() {
    fixture.topic("side", 1);

    fixture.commit(a.heartbeat().claim(), fixture.partition("side", 0), 9);

    assertThat(fixture.offsets()).containsExactly(9L);
  }

  @Test
  void epochsStartAgainAtOneAndCommitsGoOn() {
    fixture.log.add(
        new GroupRecord(
            GroupCoordinatorFixture.GROUP,
            GroupKey.METADATA,
            new GroupValue.ConsumerMetadata(Integer.MAX_VALUE - 1)));
    fixture.reload();
    a.heartbeat();
    fixture.topic("t", 3);

    assertThat(a.heartbeat().epoch).isEqualTo(1);
    assertThat(fixture.commit(a.claim(), fixture.partition("t", 0), 1)).isEmpty();
  }

  @Test
  void aTopicIsPickedUpWhenCreatedAndAnewWhenReCreated() {
    FakeConsumer early = new FakeConsumer(fixture, "early", "late").heartbeat();
    fixture.topic("late", 1);
    PartitionId first = fixture.partition("late", 0);
    assertThat(early.heartbeat().owned).containsExactly(first);

    fixture.deleteTopic("late");
    fixture.topic("late", 1);
    reconcile(early);

    assertThat(early.owned).containsExactly(fixture.partition("late", 0)).doesNotContain(first);
  }

  @Test
  void anOffsetInADeletedTopicCannotBeCommittedToItsReCreatedTopic() {
    MemberIdAndEpoch before = a.heartbeat().claim();
    fixture.deleteTopic("t");
    fixture.topic("t", 2);
    PartitionId namesake = fixture.partition("t", 0);

    assertRefused(ErrorCode.STALE_MEMBER_EPOCH, () -> fixture.commit(before, namesake, 5));
    assertThat(a.heartbeat().owned).isEmpty();
    assertRefused(ErrorCode.STALE_MEMBER_EPOCH, () -> fixture.commit(a.claim(), namesake, 5));
    reconcile(a);
    assertRefused(ErrorCode.STALE_MEMBER_EPOCH, () -> fixture.commit(before, namesake, 5));
    assertThat(fixture.offsets()).isEmpty();
  }

  @Test
  void aPatternFollowsTopicsAndLosesNothingWhileItIsMatchedAgain() {
    a.topics = List.of();
    a.pattern = "t|quakes-.*";
    a.heartbeat();
    fixture.topic("quakes-us", 1);
    fixture.topic("not-quakes-us", 1);
    fixture.finishMatching();
    assertThat(a.heartbeat().owned).hasSize(3);

    fixture.reload();
    assertThat(a.heartbeat().owned).hasSize(3);

    a.pattern = "quakes-.*";
    a.heartbeat();
    fixture.finishMatching();
    assertThat(a.heartbeat().owned).containsExactly(fixture.partition("quakes-us", 0));
  }

  @ParameterizedTest
  @ValueSource(strings = {"(", "a**", "(?=x)", "((a{999}){999}){999}", "(a{999}\\Q\\E{999})"})
  void aWrongOrCostlyPatternIsRefused(String pattern) {
    a.pattern = pattern;

    assertRefused(ErrorCode.INVALID_REGULAR_EXPRESSION, a::heartbeat);
  }

  @Test
  void aPatternOfManyPlainRepeatsIsFine() {
    a.pattern = "\\w{8}-(\\w{4}-){3}\\w{12}\\.[a-z]{1,200}";

    assertThat(a.heartbeat().epoch).isPositive();
  }

  @Test
  void rangeKeepsEqualPartitionsOfLikeTopicsTogether() {
    fixture.topic("t", 5);
    fixture.topic("u", 5);
    FakeConsumer[] members = {a, b, new FakeConsumer(fixture, "c")};
    for (FakeConsumer member : members) {
      member.topics = List.of("t", "u");
      member.assignor = "range";
    }
    reconcile(members);
    fixture.topic("t", 7);
    reconcile(members);
    fixture.topic("u", 7);
    reconcile(members);

    assertThat(fixture.describe().assignor()).isEqualTo("range");
    assertThat(Stream.of(members).map(member -> member.owned.size()))
        .containsExactlyInAnyOrder(4, 4, 6);
    for (FakeConsumer member : members) {
      assertThat(member.indexes().stream().distinct()).hasSize(member.owned.size() / 2);
    }
  }

  @Test
  void anUnknownAssignorIsRefusedWithTheChoices() {
    a.assignor = "sticky";

    assertThat(assertRefused(ErrorCode.UNSUPPORTED_ASSIGNOR, a::heartbeat))
        .hasMessageContaining("uniform or range");
  }

  @Test
  void protocolsDoNotMixButAnEmptyGroupChangesAndKeepsItsOffsets() {
    FakeClassicMember classic = new FakeClassicMember(fixture);
    fixture.commit(a.heartbeat().claim(), fixture.partition("t", 0), 7);
    assertThat(assertRefused(ErrorCode.INCONSISTENT_GROUP_PROTOCOL, classic::join))
        .hasMessageContaining("group.protocol=consumer");

    a.leave(FakeConsumer.LEAVING);
    FakeClassicMember.form(classic);
    fixture.reload();

    assertThat(assertRefused(ErrorCode.INCONSISTENT_GROUP_PROTOCOL, b::heartbeat))
        .hasMessageContaining("group.protocol=classic");
    assertThat(fixture.describe().protocol()).isEqualTo(GroupProtocol.CLASSIC);
    assertThat(fixture.offsets()).containsExactly(7L);
  }

  @Test
  void aThousandMembersReconcileWithAFewRecordsEach() {
    String[] topics = IntStream.range(0, 50).mapToObj(n -> "wide-" + n).toArray(String[]::new);
    Stream.of(topics).forEach(topic -> fixture.topic(topic, 100));
    FakeConsumer[] members =
        IntStream.range(0, 1_000)
            .mapToObj(n -> new FakeConsumer(fixture, "m" + n, topics))
            .toArray(FakeConsumer[]::new);

    reconcile(members);

    assertThat(members).allMatch(member -> member.owned.size() == 5);
    assertThat(fixture.log).hasSizeLessThan(6 * members.length);
    int stored = fixture.log.size();
    members[0].leave(FakeConsumer.LEAVING);
    reconcile(Arrays.copyOfRange(members, 1, members.length));
    assertThat(fixture.log).hasSize(stored + 1 + 2 * 5);
  }

  @Test
  void aCommitInTheCurrentEpochMayNameAPartitionThatWasGivenAway() {
    reconcile(a);
    reconcile(a, b);
    assertThat(a.indexes()).containsExactly(0);

    fixture.commit(a.claim(), fixture.partition("t", 1), 4);

    assertThat(fixture.offsets()).containsExactly(4L);
  }

  @Test
  void aRejoinKeepsWhatItLeavesOut() {
    reconcile(a.named("host-1"));
    a.epoch = 0;
    a.instanceId = null;

    assertThat(a.ping().partitions()).hasSize(2);
    assertThat(fixture.describe().members().get(0).name()).isEqualTo("host-1");
  }

  @Test
  void aStrangerWhoseTopicsAreUnknownOrWhoStillReadsIsToldToJoinAfresh() {
    assertRefused(ErrorCode.UNKNOWN_MEMBER_ID, a::ping);
    a.owned = Set.of(fixture.partition("t", 0));
    assertRefused(ErrorCode.UNKNOWN_MEMBER_ID, a::send);

    a.owned = Set.of();

    assertThat(a.heartbeat().owned).hasSize(2);
  }

  @Test
  void aRejoinFreesNoPartitionThatTheMemberStillReads() {
    a.heartbeat();
    b.heartbeat();
    a.send();
    a.epoch = 0;

    a.heartbeat();
    assertThat(b.heartbeat().owned).isEmpty();

    reconcile(a, b);
    assertThat(b.owned).hasSize(1);
  }
}
