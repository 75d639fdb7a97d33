package dev.millrace.metadata;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.log.EpochEnd;
import dev.millrace.metadata.ControllerRequest.ElectLeader;
import dev.millrace.model.PartitionId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Elections with nobody in sync. Node 3 has fallen behind, and then 1 and 2 go down together. */
class ComparingLogsTest {
  private final Rules rules = Rules.ofNodes(3);
  private final PartitionId id = rules.createOn(1, 2, 3);
  private final Map<Integer, LogSummary> logs = new HashMap<>();

  @BeforeEach
  void loseAllInSync() {
    rules.propose(id, 1, 2);
    rules.lose(1, 2);
    holds(3, new EpochEnd(0, 50));
  }

  @Test
  void aReplicaThatFellBehindDoesNotLeadAlone() {
    assertThat(elected()).isEqualTo(Placement.NO_LEADER);
  }

  @Test
  void oneEligibleReplicaIsEnough() {
    rules.returnCleanly(2);
    holds(2, new EpochEnd(0, 100));

    assertThat(elected()).isEqualTo(2);
  }

  @Test
  void allDoubtedReplicasAreAwaitedAndTheLongestLogWins() {
    rules.returnAfterCrash(1);
    holds(1, new EpochEnd(0, 90));
    assertThat(elected()).isEqualTo(Placement.NO_LEADER);

    rules.returnAfterCrash(2);
    holds(2, new EpochEnd(0, 100));

    assertThat(elected()).isEqualTo(2);
  }

  @Test
  void aReplicaThatFellBehindWinsIfTheOthersLostEvenMore() {
    bothCrash();
    holds(1, new EpochEnd(0, 40));
    holds(2, new EpochEnd(0, 30));

    assertThat(elected()).isEqualTo(3);
  }

  @Test
  void neitherTheNewestEpochNorLengthWinsAgainstTheLogLastInSync() {
    bothCrash();
    holds(1, new EpochEnd(0, 100));
    holds(2, new EpochEnd(0, 100));
    // Node 3 once led, and wrote records that nobody copied, where others were committed later.
    holds(3, new EpochEnd(1, 120), new EpochEnd(0, 50));

    assertThat(elected()).isEqualTo(1);
  }

  @Test
  void anAnswerFromAnEarlierRunDoesNotCount() {
    rules.returnCleanly(1);
    holds(1, new EpochEnd(0, 100));
    rules.returnCleanly(1);

    assertThat(elected()).isEqualTo(Placement.NO_LEADER);
  }

  @Test
  void aWipedNodeNeverLeadsOnWhatItForgot() {
    rules.startEmpty(1);
    holds(1);
    assertThat(elected()).isEqualTo(Placement.NO_LEADER);

    rules.returnAfterCrash(2);
    holds(2, new EpochEnd(0, 100));

    assertThat(elected()).isEqualTo(2);
  }

  @Test
  void anEligibleReplicaThatIsDamagedWaitsForAnIntactOneAndYieldsToIt() {
    rules.returnCleanly(1);
    holdsDamaged(1, 100, new EpochEnd(0, 110));
    assertThat(elected()).isEqualTo(Placement.NO_LEADER);

    rules.returnCleanly(2);
    holds(2, new EpochEnd(0, 100));

    assertThat(elected()).isEqualTo(2);
  }

  @Test
  void aDamagedLogDoesNotYieldToOneThatFellBehind() {
    rules.returnCleanly(1);
    rules.startEmpty(2);
    holdsDamaged(1, 10, new EpochEnd(0, 100));
    holds(2);

    assertThat(elected()).isEqualTo(1);
  }

  @Test
  void anOperatorCanGiveUpOnThoseThatAreAway() {
    rules.decide(revision -> Elections.onRequest(revision, new ElectLeader(id, true)));

    assertThat(rules.placement(id).leader()).isEqualTo(3);
    assertThat(rules.placement(id).fallback().eligible()).isEmpty();
  }

  private void bothCrash() {
    rules.returnAfterCrash(1);
    rules.returnAfterCrash(2);
  }

  private void holds(int node, EpochEnd... newestFirst) {
    long end = newestFirst.length == 0 ? 0 : newestFirst[0].endOffset();
    logs.put(node, new LogSummary(rules.runOf(node), true, 0, end, end, List.of(newestFirst)));
  }

  private void holdsDamaged(int node, long damagedAt, EpochEnd end) {
    logs.put(
        node,
        new LogSummary(rules.runOf(node), false, 0, damagedAt, end.endOffset(), List.of(end)));
  }

  private int elected() {
    int epoch = rules.placement(id).leaderEpoch();
    rules.decide(revision -> Elections.electByLogs(revision, id, epoch, logs));
    return rules.placement(id).leader();
  }
}
