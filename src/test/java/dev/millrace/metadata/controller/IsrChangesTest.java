package dev.millrace.metadata.controller;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.controller.ControllerRequest.AlterPartition;
import dev.millrace.model.PartitionId;
import org.junit.jupiter.api.Test;

class IsrChangesTest {
  private final ControllerFixture controller = ControllerFixture.ofNodes(3);
  private final PartitionId id = controller.createOn(1, 2, 3);

  @Test
  void aLostLeaderIsReplacedInANewEpoch() {
    controller.lose(1);

    assertThat(state().leader()).isEqualTo(2);
    assertThat(state().leaderEpoch()).isEqualTo(1);
    assertThat(state().isr()).containsExactly(2, 3);
  }

  @Test
  void nodesThatGoDownTogetherAreFencedInOneStep() {
    long version = controller.metadata().version();
    controller.makeLivenessUnknown(3);
    controller.lose(2);
    assertThat(controller.metadata().version()).isEqualTo(version);

    controller.lose(3);

    assertThat(controller.metadata().version()).isEqualTo(version + 1);
    assertThat(state().candidates().eligible()).containsExactly(2, 3);
  }

  @Test
  void onlyAReplicaThatCanHaveMissedNoCommitIsEligible() {
    controller.lose(3);
    controller.lose(2);

    assertThat(state().candidates().eligible()).containsExactly(2);
  }

  @Test
  void aCrashMakesAnEligibleReplicaLastKnownEligibleAndACleanStopDoesNot() {
    controller.lose(2, 3);
    controller.restartAfterCrash(2);
    controller.restartCleanly(3);

    assertThat(state().candidates().lastKnownEligible()).containsExactly(2);
    assertThat(state().candidates().eligible()).containsExactly(3);
  }

  @Test
  void eligibilityEndsOnceCommitsCanGoOn() {
    controller.lose(2, 3);
    controller.restartCleanly(2);
    controller.propose(id, 1, 2);

    assertThat(state().candidates().eligible()).isEmpty();
  }

  @Test
  void thePreferredLeaderTakesOverOnceInSyncAndUpForLongEnough() {
    controller.lose(1);
    controller.restartCleanly(1);
    controller.catchUp();
    assertThat(state().leader()).isEqualTo(2);

    controller.advanceTime(5000);

    assertThat(state().leader()).isEqualTo(1);
  }

  @Test
  void aProposalCountsOnceAndOnlyForItsPartitionEpoch() {
    AlterPartition shrink = controller.proposal(id, 1, 2);
    controller.alterPartition(shrink);
    assertThat(state().isr()).containsExactly(1, 2);

    controller.propose(id, 1, 2, 3);
    controller.alterPartition(shrink);

    assertThat(state().isr()).containsExactly(1, 2, 3);
  }

  @Test
  void aProposalOfAnEarlierIncarnationIsRefusedWithANewPartitionEpoch() {
    controller.lose(3);
    AlterPartition grow = controller.proposal(id, 1, 2, 3);
    controller.restartAfterCrash(3);

    controller.alterPartition(grow);

    assertThat(state().isr()).containsExactly(1, 2);
    assertThat(state().partitionEpoch()).isEqualTo(grow.partitionEpoch() + 1);
  }

  @Test
  void aFencedNodeDoesNotJoinTheIsr() {
    controller.lose(3);
    controller.propose(id, 1, 2, 3);

    assertThat(state().isr()).containsExactly(1, 2);
  }

  @Test
  void aLeaderThatResignsIsNotEligible() {
    controller.lose(3);
    controller.propose(id, 2);

    assertThat(state().leader()).isEqualTo(2);
    assertThat(state().candidates().eligible()).isEmpty();
  }

  @Test
  void aFollowerCanRemoveOnlyItselfFromTheIsr() {
    controller.alterPartition(proposedBy(3, controller.proposal(id, 1, 3)));
    controller.alterPartition(proposedBy(3, controller.proposal(id, 1)));
    assertThat(state().isr()).containsExactly(1, 2, 3);

    controller.alterPartition(proposedBy(3, controller.proposal(id, 1, 2)));

    assertThat(state().isr()).containsExactly(1, 2);
  }

  private PartitionState state() {
    return controller.partitionState(id);
  }

  private static AlterPartition proposedBy(int node, AlterPartition proposal) {
    return new AlterPartition(
        proposal.partition(), node, proposal.partitionEpoch(), proposal.isr());
  }
}
