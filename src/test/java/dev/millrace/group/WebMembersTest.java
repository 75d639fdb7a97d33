package dev.millrace.group;

import static dev.millrace.group.Rig.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.group.api.WebRequest;
import dev.millrace.group.api.WebRequest.Enter;
import dev.millrace.group.api.WebRequest.Progress;
import dev.millrace.model.ErrorCode;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class WebMembersTest {
  private final Rig rig = new Rig();

  @BeforeEach
  void createTopics() {
    rig.topic("one", 1);
    rig.topic("two", 2);
  }

  @Test
  void aStandbyHearsOfItsPromotionAtOnceWithTheOffsetsAndNothingIsStored() {
    WebPeer active = new WebPeer(rig, "one");
    WebPeer standby = new WebPeer(rig, "one");
    active.commit(Map.of(0, 60L));
    assertThat(standby.hear().decision()).isEqualTo(1);
    assertThat(standby.news.held()).isEmpty();
    int stored = rig.log.size();

    rig.leave(active.id);

    assertThat(standby.hear().committed()).isEqualTo(Map.of(0, 60L));
    assertThat(rig.log).hasSize(stored);
  }

  @Test
  void aLateCommitMovesNoOffsetBackButCountsWhereNothingNewerCame() {
    WebPeer member = new WebPeer(rig, "two");
    rig.coordinator.progress(new Progress(Rig.GROUP, member.id, 2, Map.of(0, 20L), false));

    rig.coordinator.progress(new Progress(Rig.GROUP, member.id, 1, Map.of(0, 10L, 1, 7L), false));

    rig.leave(member.id);
    assertThat(new WebPeer(rig, "two").hear().committed()).isEqualTo(Map.of(0, 20L, 1, 7L));
  }

  @Test
  void aRepeatedReleaseDoesNotEndALaterRevocation() {
    WebPeer first = new WebPeer(rig, "two");
    WebPeer second = new WebPeer(rig, "two");
    var release = new Progress(Rig.GROUP, first.id, 1, Map.of(1, 5L), true);
    rig.coordinator.progress(release);
    rig.leave(second.id);
    WebPeer third = new WebPeer(rig, "two");

    rig.coordinator.progress(release);

    assertThat(first.hear().revoking()).hasSize(1);
    assertThat(third.hear().held()).isEmpty();
  }

  @Test
  void aRepeatedEntryMakesOneMemberWhichSoonGoesIfItNeverPolls() {
    var entry =
        new Enter(Rig.GROUP, UUID.randomUUID(), rig.topics.idOf("one"), null, null, "127.0.0.1");
    assertThat(rig.coordinator.enter(entry)).isEqualTo(rig.coordinator.enter(entry));
    WebPeer waiting = new WebPeer(rig, "one");
    assertThat(waiting.hear().held()).isEmpty();

    rig.pass(3_000);

    assertThat(waiting.hear().held()).containsExactly(0);
  }

  @Test
  void aNewcomerWhosePartitionIsOnItsWayIsNotCalledAStandby() {
    WebPeer first = new WebPeer(rig, "two");
    WebPeer second = new WebPeer(rig, "two");
    assertThat(first.hear().revoking()).containsExactly(1);
    assertThat(second.hear().decision()).isZero();

    first.release(Map.of(1, 5L));

    assertThat(first.hear().held()).containsExactly(0);
    assertThat(second.hear().decision()).isEqualTo(1);
    assertThat(second.news.committed()).isEqualTo(Map.of(1, 5L));
  }

  @Test
  void aRevocationIsForcedFiveSecondsAfterTheMemberHasHeardOfIt() {
    WebPeer first = new WebPeer(rig, "two");
    first.hear();
    WebPeer second = new WebPeer(rig, "two");
    rig.pass(6_000);
    first.hear();
    second.hear();

    rig.pass(4_999);
    assertThat(second.hear().held()).isEmpty();
    rig.pass(1);

    assertThat(second.hear().held()).containsExactly(1);
    assertThat(first.hear().held()).containsExactly(0);
  }

  @Test
  void aCommitWithAPartitionThatIsNotHeldStoresNothing() {
    WebPeer member = new WebPeer(rig, "two");

    assertRefused(
        ErrorCode.FENCED_MEMBER_EPOCH, () -> member.commit(new TreeMap<>(Map.of(0, 1L, 2, 1L))));
    assertRefused(ErrorCode.INVALID_REQUEST, () -> member.commit(Map.of(0, -1L)));

    assertThat(rig.offsets()).isEmpty();
  }

  @Test
  void aLapsedLeaseFreesThePartitionsOnlyAfterTheMemberMustHaveStopped() {
    new WebPeer(rig, "one");
    WebPeer standby = new WebPeer(rig, "one");

    rig.pass(WebRequest.LEASE_MS);
    assertThat(standby.hear().held()).isEmpty();
    rig.pass(2_000);

    assertThat(standby.hear().held()).containsExactly(0);
  }

  @Test
  void membersOfOneTopicShareOneFilter() {
    WebPeer big = new WebPeer(rig, "two", "value.mag > 4");
    new WebPeer(rig, "one", "other");
    ConsumerPeer consumer = new ConsumerPeer(rig, "kafka", "two");

    assertRefused(ErrorCode.INCONSISTENT_GROUP_PROTOCOL, () -> new WebPeer(rig, "two"));
    assertRefused(ErrorCode.INCONSISTENT_GROUP_PROTOCOL, () -> new WebPeer(rig, "two", "other"));
    assertRefused(ErrorCode.INCONSISTENT_GROUP_PROTOCOL, consumer::beat);
    rig.leave(big.id);
    assertThat(consumer.beat().owned).hasSize(2);
    assertRefused(ErrorCode.INCONSISTENT_GROUP_PROTOCOL, () -> new WebPeer(rig, "two", "other"));
  }

  @Test
  void aPatternPassesOverATopicWhileItIsFiltered() {
    WebPeer filtering = new WebPeer(rig, "two", "value.mag > 4");
    ConsumerPeer consumer = new ConsumerPeer(rig, "kafka");
    consumer.pattern = ".*";
    consumer.beat();
    rig.finishMatching();
    assertThat(consumer.beat().owned).containsExactly(rig.partition("one", 0));

    rig.leave(filtering.id);
    rig.finishMatching();

    assertThat(consumer.beat().owned).hasSize(3);
  }

  @Test
  void aDeletedTopicEndsTheMembership() {
    WebPeer member = new WebPeer(rig, "one");
    member.hear();

    rig.deleteTopic("one");

    assertRefused(ErrorCode.UNKNOWN_TOPIC_ID, member::hear);
    assertThat(rig.memberIds()).isEmpty();
  }

  @Test
  void aReloadKeepsKafkaMembersAndFreesWhatWebMembersHeld() {
    new WebPeer(rig, "one");
    ConsumerPeer consumer = new ConsumerPeer(rig, "kafka", "one").beat();
    assertThat(consumer.owned).isEmpty();

    rig.reload();

    assertThat(consumer.beat().owned).hasSize(1);
  }

  @Test
  void aClassicGroupTakesNoWebMembers() {
    ClassicPeer.form(new ClassicPeer(rig));

    assertRefused(ErrorCode.INCONSISTENT_GROUP_PROTOCOL, () -> new WebPeer(rig, "one"));
  }
}
