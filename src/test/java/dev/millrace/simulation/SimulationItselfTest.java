package dev.millrace.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.simulation.cluster.PlantedBrokerBugs;
import dev.millrace.simulation.cluster.PlantedBug;
import dev.millrace.simulation.cluster.PlantedReplicationBugs;
import dev.millrace.simulation.cluster.SimulatedCluster;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SimulationItselfTest {
  private static final String LOSS = "IS_LOST|SEEN_CHANGES|HOLD_WHAT_IS_COMMITTED";

  @Test
  void theSameSeedGivesTheSameTrace() {
    for (long seed = 0; seed < 12; seed++) {
      assertThat(SimulationRun.of(seed).trace())
          .isEqualTo(SimulationRun.of(seed).trace())
          .hasSizeGreaterThan(50);
    }
  }

  @Test
  void itCatchesTruncationThatIgnoresEpochs() {
    SimulationRun caught =
        firstFailure(
            Workload.REPLICATION,
            cluster -> cluster.network.plant(PlantedReplicationBugs.hidingEpochs()));

    assertThat(caught.failure().getMessage()).containsPattern(LOSS + "|REPLICAS_CONVERGE");
  }

  @Test
  void itCatchesAWatermarkThatRunsAheadOfAFollower() {
    SimulationRun caught =
        firstFailure(
            Workload.REPLICATION,
            cluster -> cluster.network.plant(PlantedReplicationBugs.overstatingProgress(cluster)));

    assertThat(caught.failure().getMessage()).containsPattern(LOSS);
    assertThat(caught.report()).contains("-Dseed=" + caught.seed(), "in sync");
  }

  @Test
  void itCatchesAFollowerThatGoesOnAfterALostResponse() {
    assertThat(firstViolation(Workload.REPLICATION, PlantedReplicationBugs::hidingLostRecords))
        .containsPattern(LOSS);
  }

  @Test
  void itCatchesATruncationThatIsRepeatedInALaterFetch() {
    assertThat(firstViolation(Workload.REPLICATION, PlantedReplicationBugs::repeatingTruncations))
        .containsPattern(LOSS);
  }

  @Test
  void itCatchesALateMarkerThatEndsTheNextTransaction() {
    assertThat(firstViolation(Workload.TRANSACTIONS, PlantedBug::hidingDecisions))
        .contains("WHOLE_OR_NOT_AT_ALL");
  }

  @Test
  void itCatchesALateWriteThatOpensATransaction() {
    assertThat(firstViolation(Workload.TRANSACTIONS, PlantedBug::renewingVerifications))
        .contains("NO_TRANSACTION_HANGS");
  }

  @Test
  void itCatchesCompactionThatDoesNotWaitForAReplica() {
    assertThat(firstViolation(Workload.TRANSACTIONS, PlantedReplicationBugs::overstatingCompaction))
        .containsPattern("COMPACTION_LEAVES|WHOLE_OR_NOT_AT_ALL|NO_TRANSACTION_HANGS");
  }

  @Test
  void itCatchesARetriedPublishThatIsStoredTwice() {
    requireCaughtAs(
        "PUBLISH_IS_STORED_ONCE.*is also at", PlantedBrokerBugs::droppingIdempotencyKeys);
  }

  @Test
  void itCatchesAPublishThatIsAcknowledgedBeforeItIsReplicated() {
    requireCaughtAs("PUBLISH_IS_STORED_ONCE", PlantedBrokerBugs::acknowledgingBeforeReplication);
  }

  @Test
  void itCatchesASubscriptionThatSkipsARecord() {
    requireCaughtAs("EACH_COMMITTED_RECORD_ONCE.*instead of", PlantedBrokerBugs::skippingAnOffset);
  }

  @Test
  void itCatchesASubscriptionThatDeliversAnAbortedRecord() {
    requireCaughtAs(
        "EACH_COMMITTED_RECORD_ONCE.*uncommitted", PlantedBrokerBugs::hidingAbortedTransactions);
  }

  @Test
  void itCatchesAnOffsetCommitThatIsAcknowledgedAndNotStored() {
    requireCaughtAs("OFFSET_COMMIT_IS_LOST", PlantedBrokerBugs::droppingCommittedOffsets);
  }

  @Test
  void itCatchesAPartitionWithTwoOwnersInAGroup() {
    requireCaughtAs("ONE_OWNER_IN_THE_GROUP", PlantedBrokerBugs::assigningAPartitionTwice);
  }

  /**
   * Each of these bugs can break several invariants, so the first run to fail may break another.
   */
  private static void requireCaughtAs(String violation, Supplier<PlantedBug> bug) {
    Pattern pattern = Pattern.compile(violation);
    assertThat(
            failures(Workload.BROKER, cluster -> cluster.network.plant(bug.get()))
                .anyMatch(run -> pattern.matcher(run.failure().toString()).find()))
        .as("a run that fails with %s", violation)
        .isTrue();
  }

  private static String firstViolation(Workload workload, Supplier<PlantedBug> bug) {
    return firstFailure(workload, cluster -> cluster.network.plant(bug.get()))
        .failure()
        .getMessage();
  }

  private static SimulationRun firstFailure(
      Workload workload, Consumer<SimulatedCluster> plantBug) {
    SimulationRun run =
        failures(workload, plantBug)
            .findFirst()
            .orElseThrow(() -> new AssertionError("No run noticed"));
    System.out.println("Caught by seed " + run.seed() + ": " + run.failure());
    return run;
  }

  /** Lazy: a seed runs only when the stream is asked for it. */
  private static Stream<SimulationRun> failures(
      Workload workload, Consumer<SimulatedCluster> plantBug) {
    return LongStream.range(0, 1200)
        .filter(seed -> Workload.of(seed) == workload)
        .mapToObj(seed -> SimulationRun.of(seed, plantBug))
        .filter(SimulationRun::failed);
  }
}
