package dev.millrace.partition;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.log.CompactionLimits;
import dev.millrace.metadata.Placement;
import dev.millrace.metadata.Rules;
import dev.millrace.model.PartitionId;
import dev.millrace.partition.Replicate.Tail;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;

/** Node 1 leads, in an epoch that began at offset 10, and 2 and 3 follow. */
class FollowersTest {
  private static final PartitionId ID = new PartitionId(new UUID(1, 1), 0);
  private static final long LATE_MS = Followers.MAX_LAG_MS + 1;

  private final Rules cluster = Rules.ofNodes(3);
  private Placement placement;
  private Followers followers;

  @Test
  void theSlowestReplicaInSyncSetsTheWatermark() {
    place(1, 2, 3);
    fetch(2, 20, 20, 0);
    assertThat(followers.committable(20, 2)).as("with 3 unheard").isNotPositive();

    fetch(3, 15, 20, 0);

    assertThat(followers.committable(20, 2)).isEqualTo(15);
    assertThat(followers.committable(12, 2)).isEqualTo(12);
  }

  @Test
  void nothingIsCommittedWithTooFewInSync() {
    place(1);

    assertThat(followers.committable(20, 2)).isNotPositive();
    assertThat(followers.committable(20, 1)).isEqualTo(20);
  }

  @Test
  void aProposedMemberCountsAtOnceAndUntilTheControllerAnswers() {
    place(1);
    fetch(2, 20, 20, 0);
    assertThat(proposal(20, 20, 0)).containsExactly(1, 2);
    assertThat(followers.committable(30, 1)).isEqualTo(20);

    place(1);

    assertThat(followers.committable(30, 1)).isEqualTo(30);
  }

  @Test
  void aLaggingMemberCountsUntilTheControllerHasDroppedIt() {
    place(1, 2);
    fetch(2, 10, 20, 0);

    assertThat(proposal(10, 20, LATE_MS)).containsExactly(1);
    assertThat(followers.committable(20, 1)).isEqualTo(10);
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
    cluster.returnAfterCrash(2);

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
    int version = placement == null ? 0 : placement.version() + 1;
    var fallback = new Placement.Fallback(List.of(), List.of(), List.of());
    placement = new Placement(1, 1, version, List.of(1, 2, 3), List.of(inSync), fallback, null);
    if (followers == null) {
      followers = new Followers(1, placement, 10, 0);
    }
    followers.onPlacement(placement, 0);
  }

  private void fetch(int node, long endOffset, long leaderEndOffset, long nowMs) {
    var compacting = new Replicate.Compacting(0, new CompactionLimits(0, 0));
    var tail = new Tail(ID, 1, placement.version(), 0, endOffset, 1, compacting);
    followers.onFetch(node, cluster.runOf(node), tail, leaderEndOffset, nowMs);
  }

  private List<Integer> proposal(long highWatermark, long endOffset, long nowMs) {
    return followers.proposal(
        cluster.metadata(), new Bounds(0, highWatermark, 0), endOffset, nowMs);
  }
}
