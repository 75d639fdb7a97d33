package dev.millrace.group;

import static dev.millrace.coordinator.Quotas.usedBytes;
import static dev.millrace.group.Rig.GROUP;
import static dev.millrace.group.Rig.assertRefused;
import static dev.millrace.model.ErrorCode.FENCED_MEMBER_EPOCH;
import static dev.millrace.model.ErrorCode.ILLEGAL_GENERATION;
import static dev.millrace.model.ErrorCode.INVALID_COMMIT_OFFSET_SIZE;
import static dev.millrace.model.ErrorCode.INVALID_TXN_STATE;
import static dev.millrace.model.ErrorCode.STALE_MEMBER_EPOCH;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.group.api.Claim;
import dev.millrace.group.api.CommittedOffset;
import dev.millrace.group.api.GroupRequest.Delete;
import dev.millrace.group.api.TransactionalOffsets.FetchStable;
import dev.millrace.group.api.TransactionalOffsets.Settle;
import dev.millrace.group.api.TransactionalOffsets.Stage;
import dev.millrace.group.api.WebClaim;
import dev.millrace.model.PartitionId;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Offsets that are committed in transactions. Vouchers and decisions are positions in one log. */
class PendingOffsetsTest {
  private static final long PRODUCER = 1;
  private static final long OTHER = 2;

  private Rig rig = new Rig();

  @BeforeEach
  void createTopic() {
    rig.topic("t", 2);
  }

  @Test
  void theyWaitForTheirMarkerThroughCompactionAndAReload() {
    rig.commit(rig.outsider(), partition(0), 5);
    stage(PRODUCER, 10, 7);
    compactAndReload();
    assertThat(rig.offsets()).containsExactly(5L);
    assertThat(unstable()).containsExactly(partition(0));

    settle(PRODUCER, true, 11);
    stage(PRODUCER, 12, 9);
    settle(PRODUCER, false, 13);
    compactAndReload();

    assertThat(rig.offsets()).containsExactly(7L);
    assertThat(unstable()).isEmpty();
  }

  @Test
  void aLateMarkerNeverEndsTheNextTransactionEvenIfTheFirstIsForgotten() {
    settle(PRODUCER, true, 11);
    stage(PRODUCER, 12, 9);

    settle(PRODUCER, true, 11);
    rig.pass(2 * LastMarkers.LIFETIME_MS);
    settle(PRODUCER, true, 11);

    assertThat(rig.offsets()).isEmpty();
    assertThat(unstable()).containsExactly(partition(0));
  }

  @Test
  void offsetsThatComeAfterTheirMarkerAreRefusedEvenOnceTheGroupIsGone() {
    rig.commit(rig.outsider(), partition(0), 5);
    settle(PRODUCER, false, 11);
    rig.coordinator.delete(new Delete(GROUP));
    compactAndReload();

    assertRefused(INVALID_TXN_STATE, () -> stage(PRODUCER, 10, 7));
    assertThat(rig.coordinator.list()).isEmpty();
  }

  @Test
  void theCommitThatWasMadeLastCounts() {
    stage(PRODUCER, 10, 7);
    stage(OTHER, 11, 8);
    compactAndReload();
    settle(OTHER, true, 12);
    settle(PRODUCER, true, 13);
    assertThat(rig.offsets()).containsExactly(8L);

    stage(PRODUCER, 14, 20);
    stage(OTHER, 15, 21);
    settle(PRODUCER, true, 16);
    assertThat(rig.offsets()).containsExactly(20L);
    rig.commit(rig.outsider(), partition(0), 20);
    settle(OTHER, true, 17);
    assertThat(rig.offsets()).containsExactly(20L);
  }

  @Test
  void aMarkerLeavesOtherPartitionsAndLaterCommitsPending() {
    var elsewhere = List.of(CommittedOffset.plain(partition(1), 3));
    rig.coordinator.stage(new Stage(GROUP, null, null, 3, 9, elsewhere));
    stage(PRODUCER, 10, 7);
    stage(OTHER, 11, 8);
    stage(4, 12, 9);
    stage(PRODUCER, 13, 10);

    settle(4, true, 14);
    settle(OTHER, true, 15);
    assertThat(rig.offsets()).containsExactly(9L);
    assertThat(unstable()).containsExactlyInAnyOrder(partition(0), partition(1));

    settle(PRODUCER, true, 16);
    assertThat(rig.offsets()).containsExactly(10L);
    assertThat(unstable()).containsExactly(partition(1));
  }

  @Test
  void anAbortLeavesEarlierCommitsPending() {
    stage(PRODUCER, 10, 7);
    stage(OTHER, 11, 8);

    settle(OTHER, false, 12);
    settle(PRODUCER, true, 13);

    assertThat(rig.offsets()).containsExactly(7L);
  }

  @Test
  void anOffsetDoesNotExpireWhileATransactionMayLeaveItStanding() {
    rig = new Rig("offsets-retention-ms", "1000");
    createTopic();
    rig.commit(rig.outsider(), partition(0), 5);
    stage(PRODUCER, 10, 7);

    rig.pass(5000);

    assertThat(rig.offsets()).containsExactly(5L);
  }

  @Test
  void aRecreatedTopicInheritsNothing() {
    stage(PRODUCER, 10, 7);
    rig.deleteTopic("t");
    createTopic();

    settle(PRODUCER, true, 11);

    assertThat(rig.offsets()).isEmpty();
  }

  @Test
  void theyNeedRoomButTheirMarkerDoesNot() {
    rig = new Rig("max-bytes", "2400");
    createTopic();
    stage(PRODUCER, 10, 7);
    assertRefused(INVALID_COMMIT_OFFSET_SIZE, () -> stage(OTHER, 11, 8));

    settle(PRODUCER, true, 12);

    assertThat(rig.offsets()).containsExactly(7L);
  }

  @Test
  void markersAreBoundedInNumberAndInTime() {
    for (int producer = 0; producer < LastMarkers.MAX_MARKERS + 5; producer++) {
      settle(producer, true, 1);
    }
    compactAndReload();
    assertThat(rig.log).hasSize(LastMarkers.MAX_MARKERS);

    rig.pass(2 * LastMarkers.LIFETIME_MS);

    assertThat(usedBytes(rig.quota)).isZero();
  }

  @Test
  void aClassicMemberMayCommitDuringARebalanceButNotForAnEarlierGeneration() {
    var member = new ClassicPeer(rig);
    ClassicPeer.form(member);
    Claim earlier = member.claim();
    new ClassicPeer(rig).join();
    member.join().joined();

    stage(member.claim(), null, 0);

    assertThat(unstable()).containsExactly(partition(0));
    assertRefused(ILLEGAL_GENERATION, () -> stage(earlier, null, 0));
  }

  @Test
  void aBrokerAssignedMemberIsFencedWhereItHasLostThePartition() {
    var first = new ConsumerPeer(rig, "a", "t").beat();
    Claim earlier = first.claim();
    var second = new ConsumerPeer(rig, "b", "t").beat();
    ConsumerPeer.settle(first, second);

    stage(earlier, null, first.indexes().get(0));

    assertRefused(STALE_MEMBER_EPOCH, () -> stage(earlier, null, second.indexes().get(0)));
  }

  @Test
  void aWebMemberIsFencedOnceItHasLostThePartitionEvenIfItHasItBack() {
    var first = new WebPeer(rig, "t");
    var earlier = new WebClaim(GROUP, first.id, first.hear().decision());
    var second = new WebPeer(rig, "t");
    first.release(Map.of());
    int moved = second.hear().held().get(0);
    assertRefused(FENCED_MEMBER_EPOCH, () -> stage(null, earlier, moved));

    rig.leave(second.id);

    assertRefused(FENCED_MEMBER_EPOCH, () -> stage(null, earlier, moved));
    stage(null, earlier, 1 - moved);
    stage(null, new WebClaim(GROUP, first.id, first.hear().decision()), moved);
    assertThat(unstable()).hasSize(2);
    rig.leave(first.id);
    assertRefused(FENCED_MEMBER_EPOCH, () -> stage(null, earlier, 1 - moved));
  }

  private PartitionId partition(int index) {
    return rig.partition("t", index);
  }

  private void stage(long producer, long voucher, long offset) {
    var offsets = List.of(CommittedOffset.plain(partition(0), offset));
    assertThat(rig.coordinator.stage(new Stage(GROUP, null, null, producer, voucher, offsets)))
        .isEmpty();
  }

  private void stage(Claim claim, WebClaim webClaim, int index) {
    var offsets = List.of(CommittedOffset.plain(partition(index), 1));
    assertThat(rig.coordinator.stage(new Stage(GROUP, claim, webClaim, PRODUCER, 10, offsets)))
        .isEmpty();
  }

  private void settle(long producer, boolean commits, long decision) {
    rig.coordinator.settle(new Settle(GROUP, producer, commits, decision));
  }

  private Set<PartitionId> unstable() {
    return rig.coordinator.fetchStable(new FetchStable(GROUP, rig.outsider(), null)).unstable();
  }

  private void compactAndReload() {
    rig.compact();
    rig.reload();
  }
}
