package dev.millrace.metadata;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.metadata.ControllerRequest.ProposeInSync;
import dev.millrace.model.PartitionId;
import org.junit.jupiter.api.Test;

class InSyncTest {
  private final Rules rules = Rules.ofNodes(3);
  private final PartitionId id = rules.createOn(1, 2, 3);

  @Test
  void aLostLeaderIsReplacedInANewEpoch() {
    rules.lose(1);

    assertThat(now().leader()).isEqualTo(2);
    assertThat(now().leaderEpoch()).isEqualTo(1);
    assertThat(now().inSync()).containsExactly(2, 3);
  }

  @Test
  void nodesThatGoDownTogetherAreFencedInOneStep() {
    long version = rules.metadata().version();
    rules.hearNothingOf(3);
    rules.lose(2);
    assertThat(rules.metadata().version()).isEqualTo(version);

    rules.lose(3);

    assertThat(rules.metadata().version()).isEqualTo(version + 1);
    assertThat(now().fallback().eligible()).containsExactly(2, 3);
  }

  @Test
  void onlyAReplicaThatCanHaveMissedNoCommitIsEligible() {
    rules.lose(3);
    rules.lose(2);

    assertThat(now().fallback().eligible()).containsExactly(2);
  }

  @Test
  void aCrashMakesAnEligibleReplicaDoubtedAndACleanStopDoesNot() {
    rules.lose(2, 3);
    rules.returnAfterCrash(2);
    rules.returnCleanly(3);

    assertThat(now().fallback().doubted()).containsExactly(2);
    assertThat(now().fallback().eligible()).containsExactly(3);
  }

  @Test
  void eligibilityEndsOnceCommitsCanGoOn() {
    rules.lose(2, 3);
    rules.returnCleanly(2);
    rules.propose(id, 1, 2);

    assertThat(now().fallback().eligible()).isEmpty();
  }

  @Test
  void thePreferredLeaderTakesOverOnceInSyncAndSettled() {
    rules.lose(1);
    rules.returnCleanly(1);
    rules.catchUp();
    assertThat(now().leader()).isEqualTo(2);

    rules.pass(5000);

    assertThat(now().leader()).isEqualTo(1);
  }

  @Test
  void aProposalCountsOnceAndOnlyForItsVersion() {
    ProposeInSync shrink = rules.proposal(id, 1, 2);
    rules.consider(shrink);
    assertThat(now().inSync()).containsExactly(1, 2);

    rules.propose(id, 1, 2, 3);
    rules.consider(shrink);

    assertThat(now().inSync()).containsExactly(1, 2, 3);
  }

  @Test
  void aProposalOfAnEarlierRunIsRefusedWithANewVersion() {
    rules.lose(3);
    ProposeInSync grow = rules.proposal(id, 1, 2, 3);
    rules.returnAfterCrash(3);

    rules.consider(grow);

    assertThat(now().inSync()).containsExactly(1, 2);
    assertThat(now().version()).isEqualTo(grow.version() + 1);
  }

  @Test
  void aFencedNodeIsNotLetIn() {
    rules.lose(3);
    rules.propose(id, 1, 2, 3);

    assertThat(now().inSync()).containsExactly(1, 2);
  }

  @Test
  void aLeaderThatResignsIsNotEligible() {
    rules.lose(3);
    rules.propose(id, 2);

    assertThat(now().leader()).isEqualTo(2);
    assertThat(now().fallback().eligible()).isEmpty();
  }

  @Test
  void aFollowerCanTakeOutItselfAndNobodyElse() {
    rules.consider(by(3, rules.proposal(id, 1, 3)));
    rules.consider(by(3, rules.proposal(id, 1)));
    assertThat(now().inSync()).containsExactly(1, 2, 3);

    rules.consider(by(3, rules.proposal(id, 1, 2)));

    assertThat(now().inSync()).containsExactly(1, 2);
  }

  private Placement now() {
    return rules.placement(id);
  }

  private static ProposeInSync by(int node, ProposeInSync proposal) {
    return new ProposeInSync(proposal.partition(), node, proposal.version(), proposal.inSync());
  }
}
