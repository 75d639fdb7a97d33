package dev.millrace.group;

import static dev.millrace.group.GroupCoordinatorFixture.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.group.api.WebMemberRequest;
import dev.millrace.group.api.WebMemberRequest.CommitWebOffsets;
import dev.millrace.group.api.WebMemberRequest.JoinWebMember;
import dev.millrace.model.ErrorCode;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class WebMembersTest {
  private final GroupCoordinatorFixture fixture = new GroupCoordinatorFixture();

  @BeforeEach
  void createTopics() {
    fixture.topic("one", 1);
    fixture.topic("two", 2);
  }

  @Test
  void aStandbyIsToldOfItsPromotionAtOnceWithTheOffsetsAndNothingIsStored() {
    FakeWebMember active = new FakeWebMember(fixture, "one");
    FakeWebMember standby = new FakeWebMember(fixture, "one");
    active.commit(Map.of(0, 60L));
    assertThat(standby.receive().assignmentEpoch()).isEqualTo(1);
    assertThat(standby.assignment.held()).isEmpty();
    int stored = fixture.log.size();

    fixture.leave(active.id);

    assertThat(standby.receive().committed()).isEqualTo(Map.of(0, 60L));
    assertThat(fixture.log).hasSize(stored);
  }

  @Test
  void anUndividedTopicGoesToOneMemberUntilThatOneDividesIt() {
    FakeWebMember first = new FakeWebMember(fixture, "two");
    FakeWebMember second = new FakeWebMember(fixture, "two");
    first.release(Map.of());

    setUndivided(second, true);
    assertThat(second.receive().revoking()).containsExactly(1);
    second.release(Map.of());
    setUndivided(second, false);
    assertThat(first.receive().held()).containsExactly(0, 1);
    assertThat(first.assignment.revoking()).isEmpty();
    setUndivided(first, false);
    assertThat(first.receive().revoking()).containsExactly(1);
  }

  @Test
  void aCommitThatChangesNothingIsStoredSoThatADeposedCoordinatorCannotAnswerIt() {
    FakeWebMember member = new FakeWebMember(fixture, "one");
    member.commit(Map.of(0, 60L));
    int stored = fixture.log.size();

    member.commit(Map.of(0, 60L));

    assertThat(fixture.log).hasSize(stored + 1);
  }

  private void setUndivided(FakeWebMember member, boolean isUndivided) {
    fixture.coordinator.setTopicUndivided(
        new WebMemberRequest.SetTopicUndivided(
            GroupCoordinatorFixture.GROUP, member.id, isUndivided));
  }

  @Test
  void aLateCommitMovesNoOffsetBackButCountsWhereNothingNewerCame() {
    FakeWebMember member = new FakeWebMember(fixture, "two");
    fixture.coordinator.commitWebOffsets(
        new CommitWebOffsets(
            GroupCoordinatorFixture.GROUP, member.id, 2, 1, Map.of(0, 20L), false, Map.of()));

    fixture.coordinator.commitWebOffsets(
        new CommitWebOffsets(
            GroupCoordinatorFixture.GROUP,
            member.id,
            1,
            1,
            Map.of(0, 10L, 1, 7L),
            false,
            Map.of()));

    fixture.leave(member.id);
    assertThat(new FakeWebMember(fixture, "two").receive().committed())
        .isEqualTo(Map.of(0, 20L, 1, 7L));
  }

  @Test
  void aCommitFromBeforeAPartitionWentAwayAndCameBackIsFenced() {
    FakeWebMember first = new FakeWebMember(fixture, "two");
    long oldEpoch = first.receive().assignmentEpoch();
    FakeWebMember second = new FakeWebMember(fixture, "two");
    first.release(Map.of());
    second.receive();
    second.commit(Map.of(1, 24L));
    fixture.leave(second.id);
    var stale =
        new CommitWebOffsets(
            GroupCoordinatorFixture.GROUP, first.id, 2, oldEpoch, Map.of(1, 20L), false, Map.of());

    assertRefused(ErrorCode.FENCED_MEMBER_EPOCH, () -> fixture.coordinator.commitWebOffsets(stale));

    assertThat(first.receive().committed()).isEqualTo(Map.of(1, 24L));
    first.commit(Map.of(1, 25L));
    assertThat(fixture.offsets()).hasSize(1);
  }

  @Test
  void aRepeatedReleaseDoesNotEndALaterRevocation() {
    FakeWebMember first = new FakeWebMember(fixture, "two");
    FakeWebMember second = new FakeWebMember(fixture, "two");
    var release =
        new CommitWebOffsets(
            GroupCoordinatorFixture.GROUP, first.id, 1, 1, Map.of(1, 5L), true, Map.of());
    fixture.coordinator.commitWebOffsets(release);
    fixture.leave(second.id);
    FakeWebMember third = new FakeWebMember(fixture, "two");

    fixture.coordinator.commitWebOffsets(release);

    assertThat(first.receive().revoking()).hasSize(1);
    assertThat(third.receive().held()).isEmpty();
  }

  @Test
  void aRepeatedJoinMakesOneMemberWhichSoonGoesIfItNeverPolls() {
    var record =
        new JoinWebMember(
            GroupCoordinatorFixture.GROUP,
            UUID.randomUUID(),
            fixture.topics.idOf("one"),
            null,
            null,
            "127.0.0.1",
            FakeWebMember.REBALANCE_MS);
    assertThat(fixture.coordinator.joinWebMember(record))
        .isEqualTo(fixture.coordinator.joinWebMember(record));
    FakeWebMember waiting = new FakeWebMember(fixture, "one");
    assertThat(waiting.receive().held()).isEmpty();

    fixture.advance(3_000);

    assertThat(waiting.receive().held()).containsExactly(0);
  }

  @Test
  void aNewMemberWhosePartitionIsBeingRevokedIsNotCalledAStandby() {
    FakeWebMember first = new FakeWebMember(fixture, "two");
    FakeWebMember second = new FakeWebMember(fixture, "two");
    assertThat(first.receive().revoking()).containsExactly(1);
    assertThat(second.receive().assignmentEpoch()).isZero();

    first.release(Map.of(1, 5L));

    assertThat(first.receive().held()).containsExactly(0);
    assertThat(second.receive().assignmentEpoch()).isEqualTo(1);
    assertThat(second.assignment.committed()).isEqualTo(Map.of(1, 5L));
  }

  @Test
  void aRevocationIsForcedOnceTheMemberHasKnownOfItForItsRebalanceTimeout() {
    FakeWebMember first = new FakeWebMember(fixture, "two");
    first.receive();
    FakeWebMember second = new FakeWebMember(fixture, "two");
    fixture.advance(6_000);
    first.receive();
    second.receive();

    fixture.advance(FakeWebMember.REBALANCE_MS - 1);
    assertThat(second.receive().held()).isEmpty();
    fixture.advance(1);

    assertThat(second.receive().held()).containsExactly(1);
    assertThat(first.receive().held()).containsExactly(0);
  }

  @Test
  void aCommitWithAPartitionThatIsNotHeldStoresNothing() {
    FakeWebMember member = new FakeWebMember(fixture, "two");

    assertRefused(
        ErrorCode.FENCED_MEMBER_EPOCH, () -> member.commit(new TreeMap<>(Map.of(0, 1L, 2, 1L))));
    assertRefused(ErrorCode.INVALID_REQUEST, () -> member.commit(Map.of(0, -1L)));

    assertThat(fixture.offsets()).isEmpty();
  }

  @Test
  void anExpiredLeaseFreesThePartitionsOnlyAfterTheMemberMustHaveStopped() {
    new FakeWebMember(fixture, "one");
    FakeWebMember standby = new FakeWebMember(fixture, "one");

    fixture.advance(WebMemberRequest.LEASE_MS);
    assertThat(standby.receive().held()).isEmpty();
    fixture.advance(2_000);

    assertThat(standby.receive().held()).containsExactly(0);
  }

  @Test
  void membersOfOneTopicShareOneFilter() {
    FakeWebMember big = new FakeWebMember(fixture, "two", "value.mag > 4");
    new FakeWebMember(fixture, "one", "other");
    FakeConsumer consumer = new FakeConsumer(fixture, "kafka", "two");

    assertRefused(ErrorCode.INCONSISTENT_GROUP_PROTOCOL, () -> new FakeWebMember(fixture, "two"));
    assertRefused(
        ErrorCode.INCONSISTENT_GROUP_PROTOCOL, () -> new FakeWebMember(fixture, "two", "other"));
    assertRefused(ErrorCode.INCONSISTENT_GROUP_PROTOCOL, consumer::heartbeat);
    fixture.leave(big.id);
    assertThat(consumer.heartbeat().owned).hasSize(2);
    assertRefused(
        ErrorCode.INCONSISTENT_GROUP_PROTOCOL, () -> new FakeWebMember(fixture, "two", "other"));
  }

  @Test
  void aPatternSkipsATopicWhileItIsFiltered() {
    FakeWebMember filtering = new FakeWebMember(fixture, "two", "value.mag > 4");
    FakeConsumer consumer = new FakeConsumer(fixture, "kafka");
    consumer.pattern = ".*";
    consumer.heartbeat();
    fixture.finishMatching();
    assertThat(consumer.heartbeat().owned).containsExactly(fixture.partition("one", 0));

    fixture.leave(filtering.id);
    fixture.finishMatching();

    assertThat(consumer.heartbeat().owned).hasSize(3);
  }

  @Test
  void aDeletedTopicEndsTheMembership() {
    FakeWebMember member = new FakeWebMember(fixture, "one");
    member.receive();

    fixture.deleteTopic("one");

    assertRefused(ErrorCode.UNKNOWN_TOPIC_ID, member::receive);
    assertThat(fixture.memberIds()).isEmpty();
  }

  @Test
  void aReloadKeepsKafkaMembersAndFreesWhatWebMembersHeld() {
    new FakeWebMember(fixture, "one");
    FakeConsumer consumer = new FakeConsumer(fixture, "kafka", "one").heartbeat();
    assertThat(consumer.owned).isEmpty();

    fixture.reload();

    assertThat(consumer.heartbeat().owned).hasSize(1);
  }

  @Test
  void aClassicGroupTakesNoWebMembers() {
    FakeClassicMember.form(new FakeClassicMember(fixture));

    assertRefused(ErrorCode.INCONSISTENT_GROUP_PROTOCOL, () -> new FakeWebMember(fixture, "one"));
  }
}
