package dev.millrace.partition.leader;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.controller.ControllerFixture;
import dev.millrace.model.PartitionId;
import dev.millrace.partition.api.OffsetBounds;
import dev.millrace.partition.api.ReplicaFetchRequest.FetchProgress;
import dev.millrace.partition.api.ReplicaFetchRequest.FollowerPosition;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;

/** Node 1 leads, in an epoch that began at offset 10, and 2 and 3 follow. */
class IsrTrackerTest {
  private static final PartitionId ID = new PartitionId(new UUID(1, 1), 0);
  private static final long LATE_MS = IsrTracker.MAX_LAG_MS + 1;

  private final ControllerFixture cluster = ControllerFixture.ofNodes(3);
  private PartitionState partitionState;
  private IsrTracker tracker;

  @Test
  void theSlowestReplicaInTheIsrSetsTheHighWatermark() {
    setIsr(1, 2, 3);
    fetch(2, 20, 20, 0);
    assertThat(tracker.committableOffset(20, 2)).as("with 3 unheard").isNotPositive();

    fetch(3, 15, 20, 0);

    assertThat(tracker.committableOffset(20, 2)).isEqualTo(15);
    assertThat(tracker.committableOffset(12, 2)).isEqualTo(12);
  }

  @Test
  void nothingIsCommittedBelowMinIsr() {
    setIsr(1);

    assertThat(tracker.committableOffset(20, 2)).isNotPositive();
    assertThat(tracker.committableOffset(20, 1)).isEqualTo(20);
  }

  @Test
  void aProposedMemberCountsAtOnceAndUntilTheControllerDecides() {
    setIsr(1);
    fetch(2, 20, 20, 0);
    assertThat(proposal(20, 20, 0)).containsExactly(1, 2);
    assertThat(tracker.committableOffset(30, 1)).isEqualTo(20);

    setIsr(1);

    assertThat(tracker.committableOffset(30, 1)).isEqualTo(30);
  }

  @Test
  void aLaggingMemberCountsUntilTheControllerHasDroppedIt() {
    setIsr(1, 2);
    fetch(2, 10, 20, 0);

    assertThat(proposal(10, 20, LATE_MS)).containsExactly(1);
    assertThat(tracker.committableOffset(20, 1)).isEqualTo(10);
  }

  @Test
  void anIdleFollowerIsNotLagging() {
    setIsr(1, 2);
    fetch(2, 10, 10, 0);
    assertThat(proposal(10, 10, LATE_MS)).isNull();

    tracker.onAppend(10, LATE_MS);

    assertThat(proposal(10, 20, LATE_MS + 100)).isNull();
  }

  @Test
  void aFollowerThatKeepsPaceStaysThoughItIsNeverAtTheEnd() {
    setIsr(1, 2);
    for (int second = 1; second <= 20; second++) {
      fetch(2, 10L * second, 10L * second + 10, 1000L * second);
      assertThat(proposal(10L * second, 10L * second + 10, 1000L * second)).isNull();
    }
  }

  @Test
  void aFollowerJoinsOnlyWithAllThatEarlierLeadersMayHaveCommitted() {
    setIsr(1);
    fetch(2, 9, 20, 0);
    assertThat(proposal(5, 20, 0)).isNull();

    fetch(2, 10, 20, 0);

    assertThat(proposal(5, 20, 0)).containsExactly(1, 2);
  }

  @Test
  void progressOfAnEarlierIncarnationDoesNotLetAFollowerIn() {
    setIsr(1);
    fetch(2, 20, 20, 0);
    cluster.restartAfterCrash(2);

    assertThat(proposal(20, 20, 0)).isNull();
  }

  @Test
  void aRepeatedProposalNamesTheIncarnationThatCaughtUpAndNotOneThatLostItsLog() {
    setIsr(1);
    fetch(2, 20, 20, 0);
    UUID caughtUp = cluster.incarnationOf(2);
    assertThat(proposal(20, 20, 0)).containsExactly(1, 2);
    cluster.restartAfterCrash(2);

    fetch(2, 0, 20, 0);

    assertThat(proposal(20, 20, 0)).containsExactly(1, 2);
    assertThat(tracker.proposedIncarnationOf(2))
        .isEqualTo(caughtUp)
        .isNotEqualTo(cluster.incarnationOf(2));
  }

  @Test
  void progressInAnEarlierPartitionEpochDoesNotLetAFollowerIn() {
    setIsr(1, 2);
    fetch(2, 20, 20, 0);
    setIsr(1);
    assertThat(proposal(20, 20, 0)).isNull();

    fetch(2, 20, 20, 0);

    assertThat(proposal(20, 20, 0)).containsExactly(1, 2);
  }

  @Test
  void tombstonesWaitForReplicasThatAreAwayOrHaveStartedOver() {
    var onlyLeaderInSync =
        new PartitionState(
            1,
            0,
            0,
            List.of(1, 2, 3),
            List.of(1),
            new PartitionState.LeaderCandidates(List.of(), List.of(), List.of()),
            null);
    var tracker = new IsrTracker(1, onlyLeaderInSync, 0, 0);

    report(tracker, 2, 80);
    assertThat(tracker.minCompactedOffset(90)).as("node 3 is unheard of").isZero();
    report(tracker, 3, 70);
    assertThat(tracker.minCompactedOffset(90)).isEqualTo(70);
    assertThat(tracker.minCompactedOffset(60)).isEqualTo(60);
    report(tracker, 2, 0);
    assertThat(tracker.minCompactedOffset(90)).isZero();
  }

  private static void report(IsrTracker tracker, int node, long compactedOffset) {
    var position =
        new FollowerPosition(
            ID, 0, 0, 0, 0, false, false, new FetchProgress(0, 100, 100, compactedOffset));
    tracker.onFetch(node, new UUID(0, node), position, 100, 0);
  }

  /** Each call begins a new partition epoch. */
  private void setIsr(Integer... isr) {
    int partitionEpoch = partitionState == null ? 0 : partitionState.partitionEpoch() + 1;
    var candidates = new PartitionState.LeaderCandidates(List.of(), List.of(), List.of());
    partitionState =
        new PartitionState(1, 1, partitionEpoch, List.of(1, 2, 3), List.of(isr), candidates, null);
    if (tracker == null) {
      tracker = new IsrTracker(1, partitionState, 10, 0);
    }
    tracker.onPartitionState(partitionState, 0);
  }

  /** The follower has appended all that the leader has. */
  private void fetch(int node, long durableOffset, long leaderEndOffset, long nowMs) {
    var progress = new FetchProgress(0, leaderEndOffset, durableOffset, 0);
    var position =
        new FollowerPosition(ID, 1, partitionState.partitionEpoch(), 0, 1, false, false, progress);
    tracker.onFetch(node, cluster.incarnationOf(node), position, leaderEndOffset, nowMs);
  }

  private List<Integer> proposal(long highWatermark, long endOffset, long nowMs) {
    return tracker.proposeIsr(
        cluster.metadata(), new OffsetBounds(0, highWatermark, 0), endOffset, nowMs);
  }
}
