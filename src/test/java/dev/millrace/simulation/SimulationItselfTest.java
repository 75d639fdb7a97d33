package dev.millrace.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.simulation.cluster.PlantedBug;
import dev.millrace.simulation.cluster.SimulatedCluster;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

class SimulationItselfTest {
  private static final String LOSS = "IS_LOST|SEEN_CHANGES|HOLD_WHAT_IS_COMMITTED";

  @Test
  void theSameSeedGivesTheSameTrace() {
    for (long seed = 0; seed < 8; seed++) {
      assertThat(SimulationRun.of(seed).trace())
          .isEqualTo(SimulationRun.of(seed).trace())
          .hasSizeGreaterThan(50);
    }
  }

  @Test
  void itCatchesTruncationThatIgnoresEpochs() {
    SimulationRun caught =
        firstFailure(false, cluster -> cluster.network.plant(PlantedBug.hidingEpochs()));

    assertThat(caught.failure().getMessage()).containsPattern(LOSS + "|REPLICAS_CONVERGE");
  }

  @Test
  void itCatchesAWatermarkThatRunsAheadOfAFollower() {
    SimulationRun caught =
        firstFailure(
            false, cluster -> cluster.network.plant(PlantedBug.overstatingProgress(cluster)));

    assertThat(caught.failure().getMessage()).containsPattern(LOSS);
    assertThat(caught.report()).contains("-Dseed=" + caught.seed(), "in sync");
  }

  @Test
  void itCatchesALateMarkerThatEndsTheNextTransaction() {
    assertThat(firstOfTransactions(PlantedBug::hidingDecisions)).contains("WHOLE_OR_NOT_AT_ALL");
  }

  @Test
  void itCatchesALateWriteThatOpensATransaction() {
    assertThat(firstOfTransactions(PlantedBug::renewingVerifications))
        .contains("NO_TRANSACTION_HANGS");
  }

  @Test
  void itCatchesCompactionThatDoesNotWaitForAReplica() {
    assertThat(firstOfTransactions(PlantedBug::overstatingCompaction))
        .containsPattern("COMPACTION_LEAVES|WHOLE_OR_NOT_AT_ALL|NO_TRANSACTION_HANGS");
  }

  private static String firstOfTransactions(Supplier<PlantedBug> bug) {
    return firstFailure(true, cluster -> cluster.network.plant(bug.get())).failure().getMessage();
  }

  private static SimulationRun firstFailure(
      boolean ofTransactions, Consumer<SimulatedCluster> plantBug) {
    for (long seed = 0; seed < 500; seed++) {
      if (SimulationRun.isOfTransactions(seed) != ofTransactions) {
        continue;
      }
      SimulationRun run = SimulationRun.of(seed, plantBug);
      if (run.failed()) {
        System.out.println("Caught by seed " + seed + ": " + run.failure());
        return run;
      }
    }
    throw new AssertionError("No history noticed");
  }
}
