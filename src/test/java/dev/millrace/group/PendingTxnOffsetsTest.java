package dev.millrace.group;

import static dev.millrace.coordinator.MemoryQuotas.usedBytes;
import static dev.millrace.group.GroupCoordinatorFixture.GROUP;
import static dev.millrace.group.GroupCoordinatorFixture.assertRefused;
import static dev.millrace.model.ErrorCode.FENCED_MEMBER_EPOCH;
import static dev.millrace.model.ErrorCode.ILLEGAL_GENERATION;
import static dev.millrace.model.ErrorCode.INVALID_COMMIT_OFFSET_SIZE;
import static dev.millrace.model.ErrorCode.INVALID_TXN_STATE;
import static dev.millrace.model.ErrorCode.STALE_MEMBER_EPOCH;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.group.api.CommittedOffset;
import dev.millrace.group.api.GroupRequest.DeleteGroup;
import dev.millrace.group.api.MemberIdAndEpoch;
import dev.millrace.group.api.TxnOffsetRequest.CommitTxnOffsets;
import dev.millrace.group.api.TxnOffsetRequest.CompleteTransaction;
import dev.millrace.group.api.TxnOffsetRequest.FetchStableOffsets;
import dev.millrace.group.api.WebMemberClaim;
import dev.millrace.model.PartitionId;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * Offsets that are committed in transactions. Verifications and decisions are positions in the
 * transaction log.
 */
class PendingTxnOffsetsTest {
  private static final long PRODUCER = 1;
  private static final long OTHER = 2;

  private GroupCoordinatorFixture fixture = new GroupCoordinatorFixture();

  @BeforeEach
  void createTopic() {
    fixture.topic("t", 2);
  }

  @Test
  void theyWaitForTheirMarkerThroughCompactionAndAReload() {
    fixture.commit(fixture.nonMember(), partition(0), 5);
    commitInTxn(PRODUCER, 10, 7);
    compactAndReload();
    assertThat(fixture.offsets()).containsExactly(5L);
    assertThat(unstable()).containsExactly(partition(0));

    completeTxn(PRODUCER, true, 11);
    commitInTxn(PRODUCER, 12, 9);
    completeTxn(PRODUCER, false, 13);
    compactAndReload();

    assertThat(fixture.offsets()).containsExactly(7L);
    assertThat(unstable()).isEmpty();
  }

  @Test
  void aLateMarkerNeverEndsTheNextTransactionEvenIfTheFirstIsForgotten() {
    completeTxn(PRODUCER, true, 11);
    commitInTxn(PRODUCER, 12, 9);

    completeTxn(PRODUCER, true, 11);
    fixture.advance(2 * LastTxnMarkers.LIFETIME_MS);
    completeTxn(PRODUCER, true, 11);

    assertThat(fixture.offsets()).isEmpty();
    assertThat(unstable()).containsExactly(partition(0));
  }

  @Test
  void offsetsThatComeAfterTheirMarkerAreRefusedEvenOnceTheGroupIsGone() {
    fixture.commit(fixture.nonMember(), partition(0), 5);
    completeTxn(PRODUCER, false, 11);
    fixture.coordinator.deleteGroup(new DeleteGroup(GROUP));
    compactAndReload();

    assertRefused(INVALID_TXN_STATE, () -> commitInTxn(PRODUCER, 10, 7));
    assertThat(fixture.coordinator.listGroups()).isEmpty();
  }

  @Test
  void theCommitThatWasMadeLastCounts() {
    commitInTxn(PRODUCER, 10, 7);
    commitInTxn(OTHER, 11, 8);
    compactAndReload();
    completeTxn(OTHER, true, 12);
    completeTxn(PRODUCER, true, 13);
    assertThat(fixture.offsets()).containsExactly(8L);

    commitInTxn(PRODUCER, 14, 20);
    commitInTxn(OTHER, 15, 21);
    completeTxn(PRODUCER, true, 16);
    assertThat(fixture.offsets()).containsExactly(20L);
    fixture.commit(fixture.nonMember(), partition(0), 20);
    completeTxn(OTHER, true, 17);
    assertThat(fixture.offsets()).containsExactly(20L);
  }

  @Test
  void aMarkerLeavesOtherPartitionsAndLaterCommitsPending() {
    var elsewhere = List.of(CommittedOffset.plain(partition(1), 3));
    fixture.coordinator.commitTxnOffsets(new CommitTxnOffsets(GROUP, null, null, 3, 9, elsewhere));
    commitInTxn(PRODUCER, 10, 7);
    commitInTxn(OTHER, 11, 8);
    commitInTxn(4, 12, 9);
    commitInTxn(PRODUCER, 13, 10);

    completeTxn(4, true, 14);
    completeTxn(OTHER, true, 15);
    assertThat(fixture.offsets()).containsExactly(9L);
    assertThat(unstable()).containsExactlyInAnyOrder(partition(0), partition(1));

    completeTxn(PRODUCER, true, 16);
    assertThat(fixture.offsets()).containsExactly(10L);
    assertThat(unstable()).containsExactly(partition(1));
  }

  @Test
  void anAbortLeavesEarlierCommitsPending() {
    commitInTxn(PRODUCER, 10, 7);
    commitInTxn(OTHER, 11, 8);

    completeTxn(OTHER, false, 12);
    completeTxn(PRODUCER, true, 13);

    assertThat(fixture.offsets()).containsExactly(7L);
  }

  @Test
  void anOffsetDoesNotExpireWhileATransactionMayLeaveItStanding() {
    fixture = new GroupCoordinatorFixture("offsets-retention-ms", "1000");
    createTopic();
    fixture.commit(fixture.nonMember(), partition(0), 5);
    commitInTxn(PRODUCER, 10, 7);

    fixture.advance(5000);

    assertThat(fixture.offsets()).containsExactly(5L);
  }

  @Test
  void aRecreatedTopicInheritsNothing() {
    commitInTxn(PRODUCER, 10, 7);
    fixture.deleteTopic("t");
    createTopic();

    completeTxn(PRODUCER, true, 11);

    assertThat(fixture.offsets()).isEmpty();
  }

  @Test
  void theyNeedRoomButTheirMarkerDoesNot() {
    fixture = new GroupCoordinatorFixture("max-bytes", "2400");
    createTopic();
    commitInTxn(PRODUCER, 10, 7);
    assertRefused(INVALID_COMMIT_OFFSET_SIZE, () -> commitInTxn(OTHER, 11, 8));

    completeTxn(PRODUCER, true, 12);

    assertThat(fixture.offsets()).containsExactly(7L);
  }

  @Test
  void markersAreBoundedInNumberAndInTime() {
    for (int producer = 0; producer < LastTxnMarkers.MAX_MARKERS + 5; producer++) {
      completeTxn(producer, true, 1);
    }
    compactAndReload();
    assertThat(fixture.log).hasSize(LastTxnMarkers.MAX_MARKERS);

    fixture.advance(2 * LastTxnMarkers.LIFETIME_MS);

    assertThat(usedBytes(fixture.quota)).isZero();
  }

  @Test
  void aClassicMemberMayCommitDuringARebalanceButNotForAnEarlierGeneration() {
    var member = new FakeClassicMember(fixture);
    FakeClassicMember.form(member);
    MemberIdAndEpoch earlier = member.claim();
    new FakeClassicMember(fixture).join();
    member.join().joined();

    commitInTxn(member.claim(), null, 0);

    assertThat(unstable()).containsExactly(partition(0));
    assertRefused(ILLEGAL_GENERATION, () -> commitInTxn(earlier, null, 0));
  }

  @Test
  void aConsumerProtocolMemberIsFencedWhereItHasLostThePartition() {
    var first = new FakeConsumer(fixture, "a", "t").heartbeat();
    MemberIdAndEpoch earlier = first.claim();
    var second = new FakeConsumer(fixture, "b", "t").heartbeat();
    FakeConsumer.reconcile(first, second);

    commitInTxn(earlier, null, first.indexes().get(0));

    assertRefused(STALE_MEMBER_EPOCH, () -> commitInTxn(earlier, null, second.indexes().get(0)));
  }

  @Test
  void aWebMemberIsFencedOnceItHasLostThePartitionEvenIfItHasItBack() {
    var first = new FakeWebMember(fixture, "t");
    var earlier = new WebMemberClaim(GROUP, first.id, first.receive().assignmentEpoch());
    var second = new FakeWebMember(fixture, "t");
    first.release(Map.of());
    int moved = second.receive().held().get(0);
    assertRefused(FENCED_MEMBER_EPOCH, () -> commitInTxn(null, earlier, moved));

    fixture.leave(second.id);

    assertRefused(FENCED_MEMBER_EPOCH, () -> commitInTxn(null, earlier, moved));
    commitInTxn(null, earlier, 1 - moved);
    commitInTxn(
        null, new WebMemberClaim(GROUP, first.id, first.receive().assignmentEpoch()), moved);
    assertThat(unstable()).hasSize(2);
    fixture.leave(first.id);
    assertRefused(FENCED_MEMBER_EPOCH, () -> commitInTxn(null, earlier, 1 - moved));
  }

  @Test
  void anOffsetWhoseAbortIsLostIsNotAppliedByItsProducersNextCommit() {
    commitInTxn(PRODUCER, 10, 5);
    int beforeAbort = fixture.log.size();
    completeTxn(PRODUCER, false, 11);
    fixture.reloadWithout(beforeAbort, fixture.log.size());

    completeTxn(PRODUCER, true, 20);

    assertThatThrownBy(fixture::offsets).hasMessageContaining("unknown until they are set anew");
  }

  private PartitionId partition(int index) {
    return fixture.partition("t", index);
  }

  private void commitInTxn(long producer, long verifiedPosition, long offset) {
    var offsets = List.of(CommittedOffset.plain(partition(0), offset));
    assertThat(
            fixture.coordinator.commitTxnOffsets(
                new CommitTxnOffsets(GROUP, null, null, producer, verifiedPosition, offsets)))
        .isEmpty();
  }

  private void commitInTxn(MemberIdAndEpoch claim, WebMemberClaim webClaim, int index) {
    var offsets = List.of(CommittedOffset.plain(partition(index), 1));
    assertThat(
            fixture.coordinator.commitTxnOffsets(
                new CommitTxnOffsets(GROUP, claim, webClaim, PRODUCER, 10, offsets)))
        .isEmpty();
  }

  private void completeTxn(long producer, boolean commits, long decisionPosition) {
    fixture.coordinator.completeTransaction(
        new CompleteTransaction(GROUP, producer, commits, decisionPosition));
  }

  private Set<PartitionId> unstable() {
    return fixture
        .coordinator
        .fetchStableOffsets(new FetchStableOffsets(GROUP, fixture.nonMember(), null))
        .unstable();
  }

  private void compactAndReload() {
    fixture.compact();
    fixture.reload();
  }
}
