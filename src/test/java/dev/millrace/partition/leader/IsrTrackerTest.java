package dev.millrace.partition.leader;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.log.compaction.CompactionLimits;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.controller.ControllerFixture;
import dev.millrace.model.PartitionId;
import dev.millrace.partition.api.OffsetBounds;
import dev.millrace.partition.api.ReplicaFetchRequest;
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
  private IsrTracker followers;

  @Test
  void theSlowestReplicaInSyncSetsTheWatermark() {
    place(1, 2, 3);
    fetch(2, 20, 20, 0);
    assertThat(followers.committableOffset(20, 2)).as("with 3 unheard").isNotPositive();

    fetch(3, 15, 20, 0);

    assertThat(followers.committableOffset(20, 2)).isEqualTo(15);
    assertThat(followers.committableOffset(12, 2)).isEqualTo(12);
  }

  @Test
  void nothingIsCommittedWithTooFewInSync() {
    place(1);

    assertThat(followers.committableOffset(20, 2)).isNotPositive();
    assertThat(followers.committableOffset(20, 1)).isEqualTo(20);
  }

  @Test
  void aProposedMemberCountsAtOnceAndUntilTheControllerAnswers() {
    place(1);
    fetch(2, 20, 20, 0);
    assertThat(proposal(20, 20, 0)).containsExactly(1, 2);
    assertThat(followers.committableOffset(30, 1)).isEqualTo(20);

    place(1);

    assertThat(followers.committableOffset(30, 1)).isEqualTo(30);
  }

  @Test
  void aLaggingMemberCountsUntilTheControllerHasDroppedIt() {
    place(1, 2);
    fetch(2, 10, 20, 0);

    assertThat(proposal(10, 20, LATE_MS)).containsExactly(1);
    assertThat(followers.committableOffset(20, 1)).isEqualTo(10);
  }

  @Test
  void anIdleFollowerIsNotLagging() {
    place(1, 2);
    fetch(2, 10, 10, 0);
    assertThat(proposal(10, 10, LATE_MS)).isNull();

    followers.onAppend(10, LATE_MS);

    assertThat(proposal(10, 20, LATE_MS + 100)).isNull();
  }

  @Test
  void aFollowerThatKeepsPaceStaysThoughItIsNeverAtTheEnd() {
    place(1, 2);
    for (int second = 1; second <= 20; second++) {
      fetch(2, 10L * second, 10L * second + 10, 1000L * second);
      assertThat(proposal(10L * second, 10L * second + 10, 1000L * second)).isNull();
    }
  }

  @Test
  void aFollowerJoinsOnlyWithAllThatEarlierLeadersMayHaveCommitted() {
    place(1);
    fetch(2, 9, 20, 0);
    assertThat(proposal(5, 20, 0)).isNull();

    fetch(2, 10, 20, 0);

    assertThat(proposal(5, 20, 0)).containsExactly(1, 2);
  }

  @Test
  void progressOfAnEarlierRunDoesNotLetAFollowerIn() {
    place(1);
    fetch(2, 20, 20, 0);
    cluster.restartAfterCrash(2);

    assertThat(proposal(20, 20, 0)).isNull();
  }

  @Test
  void progressUnderAnEarlierPlacementDoesNotLetAFollowerIn() {
    place(1, 2);
    fetch(2, 20, 20, 0);
    place(1);
    assertThat(proposal(20, 20, 0)).isNull();

    fetch(2, 20, 20, 0);

    assertThat(proposal(20, 20, 0)).containsExactly(1, 2);
  }

  /** Each call makes a new version. */
  private void place(Integer... inSync) {
    int version = partitionState == null ? 0 : partitionState.partitionEpoch() + 1;
    var fallback = new PartitionState.LeaderCandidates(List.of(), List.of(), List.of());
    partitionState =
        new PartitionState(1, 1, version, List.of(1, 2, 3), List.of(inSync), fallback, null);
    if (followers == null) {
      followers = new IsrTracker(1, partitionState, 10, 0);
    }
    followers.onPlacement(partitionState, 0);
  }

  private void fetch(int node, long endOffset, long leaderEndOffset, long nowMs) {
    var compacting = new ReplicaFetchRequest.CompactionProgress(0, new CompactionLimits(0, 0));
    var tail =
        new FollowerPosition(ID, 1, partitionState.partitionEpoch(), 0, endOffset, 1, compacting);
    followers.onFetch(node, cluster.incarnationOf(node), tail, leaderEndOffset, nowMs);
  }

  private List<Integer> proposal(long highWatermark, long endOffset, long nowMs) {
    return followers.proposeIsr(
        cluster.metadata(), new OffsetBounds(0, highWatermark, 0), endOffset, nowMs);
  }
}
