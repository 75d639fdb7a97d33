package dev.millrace.group;

import static dev.millrace.coordinator.Quotas.usedBytes;
import static dev.millrace.group.Rig.DAY_MS;
import static dev.millrace.group.Rig.GROUP;
import static dev.millrace.group.Rig.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.group.api.Bytes;
import dev.millrace.group.api.ClassicRequest.Offer;
import dev.millrace.group.api.CommittedOffset;
import dev.millrace.group.api.GroupRequest.Commit;
import dev.millrace.group.api.GroupRequest.Delete;
import dev.millrace.group.api.GroupRequest.DeleteOffsets;
import dev.millrace.group.api.GroupRequest.Rejection;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class OffsetsTest {
  private final Rig rig =
      new Rig("session-timeout-ms", "2000000000", "max-session-timeout-ms", "2000000000");
  private PartitionId read;
  private PartitionId other;

  @BeforeEach
  void createTopics() {
    rig.topic("t", 1);
    rig.topic("other", 1);
    read = rig.partition("t", 0);
    other = rig.partition("other", 0);
  }

  @Test
  void anUnchangedCommitStoresNothingYetKeepsTheOffsetAlive() {
    rig.commit(rig.outsider(), read, 5);
    rig.pass(60_000);
    rig.commit(rig.outsider(), read, 5);
    assertThat(rig.log).hasSize(1);

    rig.pass(6 * DAY_MS);
    rig.commit(rig.outsider(), read, 5);
    rig.pass(7 * DAY_MS);
    assertThat(rig.offsets()).containsExactly(5L);

    rig.pass(DAY_MS);
    assertThat(rig.coordinator.list()).isEmpty();
  }

  @Test
  void retentionCountsFromWhenTheGroupEmptiedAcrossReloads() {
    ConsumerPeer member = new ConsumerPeer(rig, "a", "t").beat();
    rig.commit(member.claim(), read, 5);
    rig.pass(20 * DAY_MS);
    member.leave(ConsumerPeer.LEAVING);

    rig.pass(6 * DAY_MS);
    rig.reload();
    rig.pass(DAY_MS);
    assertThat(rig.offsets()).containsExactly(5L);
    rig.pass(DAY_MS);

    rig.compact();
    assertThat(rig.log).isEmpty();
    assertThat(usedBytes(rig.quota)).isZero();
    assertRefused(ErrorCode.UNKNOWN_MEMBER_ID, () -> member.leave(ConsumerPeer.LEAVING));
  }

  @Test
  void aLiveGroupLosesOnlyTheOffsetsOfTopicsThatItHasLeft() {
    ClassicPeer member = patientMember("consumer");
    rig.commit(member.claim(), read, 1);
    rig.commit(member.claim(), other, 2);

    rig.pass(8 * DAY_MS);

    assertThat(rig.offsets()).containsExactly(1L);
  }

  @Test
  void aLiveGroupWhoseSubscriptionsCannotBeReadLosesNothing() {
    rig.commit(patientMember("connect").claim(), other, 2);

    rig.pass(8 * DAY_MS);

    assertThat(rig.offsets()).containsExactly(2L);
    assertRefused(
        ErrorCode.NON_EMPTY_GROUP,
        () -> rig.coordinator.deleteOffsets(new DeleteOffsets(GROUP, List.of(other))));
  }

  @Test
  void aQuietTopicKeepsItsOffsetsWhileItsOnlyReaderRestarts() {
    new ConsumerPeer(rig, "a", "other").beat();
    ConsumerPeer reader = new ConsumerPeer(rig, "b", "t").beat();
    rig.commit(reader.claim(), read, 5);
    rig.pass(15 * DAY_MS);

    reader.leave(ConsumerPeer.LEAVING);
    rig.pass(DAY_MS);

    assertThat(rig.offsets()).containsExactly(5L);
  }

  @Test
  void anOldClientMayAskForItsOwnRetention() {
    rig.coordinator.commit(
        new Commit(GROUP, rig.outsider(), List.of(CommittedOffset.plain(read, 1)), DAY_MS));
    rig.coordinator.commit(
        new Commit(
            GROUP, rig.outsider(), List.of(CommittedOffset.plain(other, 2)), Long.MAX_VALUE));

    rig.pass(2 * DAY_MS);
    assertThat(rig.offsets()).containsExactly(2L);
    rig.pass(20 * DAY_MS);
    assertThat(rig.offsets()).containsExactly(2L);
  }

  @Test
  void everyOneOfManyGroupsExpires() {
    for (int n = 0; n < 1_000; n++) {
      rig.coordinator.commit(
          new Commit("g" + n, rig.outsider(), List.of(CommittedOffset.plain(read, n)), 0));
    }

    rig.pass(8 * DAY_MS);

    assertThat(rig.coordinator.list()).isEmpty();
  }

  @Test
  void aReCreatedTopicStartsWithoutOffsets() {
    rig.commit(rig.outsider(), read, 5);

    rig.deleteTopic("t");
    rig.topic("t", 1);

    assertThat(rig.offsets()).isEmpty();
    assertThat(rig.commit(rig.outsider(), read, 6))
        .containsExactly(new Rejection(read, ErrorCode.UNKNOWN_TOPIC_OR_PARTITION));
    rig.pass(60_000);
    rig.compact();
    assertThat(rig.log).isEmpty();
  }

  @Test
  void aDeletedGroupStaysDeleted() {
    ClassicPeer member = patientMember("consumer");
    rig.commit(member.claim(), read, 5);
    assertRefused(ErrorCode.NON_EMPTY_GROUP, () -> rig.coordinator.delete(new Delete(GROUP)));
    rig.leave(member.id);

    rig.coordinator.delete(new Delete(GROUP));
    rig.reload();

    assertRefused(ErrorCode.GROUP_ID_NOT_FOUND, () -> rig.commit(member.claim(), read, 6));
    assertThat(rig.coordinator.list()).isEmpty();
    assertThat(rig.offsets()).isEmpty();
  }

  @Test
  void offsetsOfASubscribedTopicCannotBeDeleted() {
    ClassicPeer member = patientMember("consumer");
    rig.commit(member.claim(), read, 1);
    rig.commit(member.claim(), other, 2);

    assertThat(rig.coordinator.deleteOffsets(new DeleteOffsets(GROUP, List.of(read, other))))
        .containsExactly(new Rejection(read, ErrorCode.GROUP_SUBSCRIBED_TO_TOPIC));
    assertThat(rig.offsets()).containsExactly(1L);
  }

  @Test
  void longMetadataFailsOnlyItsOwnPartition() {
    List<CommittedOffset> offsets =
        List.of(new CommittedOffset(read, 1, 0, "x".repeat(4097)), CommittedOffset.plain(other, 2));

    assertThat(rig.coordinator.commit(new Commit(GROUP, rig.outsider(), offsets, 0)))
        .containsExactly(new Rejection(read, ErrorCode.OFFSET_METADATA_TOO_LARGE));
    assertThat(rig.offsets()).containsExactly(2L);
  }

  @Test
  void atTheMemoryLimitNothingGrowsButCommitsGoOn() {
    Rig small = new Rig("max-bytes", "10000");
    small.topic("t", 100);
    small.commit(small.outsider(), small.partition("t", 0), 1);
    ClassicPeer heavy = new ClassicPeer(small);
    heavy.offers = List.of(new Offer("range", new Bytes(new byte[10_000])));

    assertThat(assertRefused(ErrorCode.GROUP_MAX_SIZE_REACHED, heavy::join))
        .hasMessageContaining("groups.max-bytes");
    assertRefused(
        ErrorCode.INVALID_COMMIT_OFFSET_SIZE,
        () ->
            IntStream.range(1, 100)
                .forEach(n -> small.commit(small.outsider(), small.partition("t", n), 1)));

    assertThat(small.commit(small.outsider(), small.partition("t", 0), 2)).isEmpty();
    assertThat(usedBytes(small.quota)).isLessThanOrEqualTo(10_000);
  }

  @Test
  void aFullGroupTakesNoMoreMembersOfAnyKind() {
    Rig assigned = new Rig("max-members", "1");
    assigned.topic("t", 1);
    new ConsumerPeer(assigned, "a", "t").beat();
    Rig classic = new Rig("max-members", "1");
    ClassicPeer.form(new ClassicPeer(classic).named("i"));

    assertRefused(ErrorCode.GROUP_MAX_SIZE_REACHED, new ConsumerPeer(assigned, "b", "t")::beat);
    assertRefused(ErrorCode.GROUP_MAX_SIZE_REACHED, () -> new WebPeer(assigned, "t"));
    assertRefused(ErrorCode.GROUP_MAX_SIZE_REACHED, new ClassicPeer(classic)::join);
    assertThat(new ClassicPeer(classic).named("i").join().joined().generation()).isEqualTo(1);
  }

  private ClassicPeer patientMember(String type) {
    ClassicPeer member = new ClassicPeer(rig);
    member.type = type;
    member.sessionMs = 2_000_000_000;
    ClassicPeer.form(member);
    return member;
  }
}
