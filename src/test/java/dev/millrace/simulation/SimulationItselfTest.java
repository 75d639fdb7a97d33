package dev.millrace.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.function.Consumer;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

class SimulationItselfTest {
  private static final String LOSS = "IS_LOST|SEEN_CHANGES|HOLD_WHAT_IS_COMMITTED";

  @Test
  void theSameSeedGivesTheSameTrace() {
    for (long seed = 0; seed < 8; seed++) {
      assertThat(History.of(seed).trace())
          .isEqualTo(History.of(seed).trace())
          .hasSizeGreaterThan(50);
    }
  }

  @Test
  void itCatchesTruncationThatIgnoresEpochs() {
    History caught =
        firstFailure(false, cluster -> cluster.network.tamper(Tampering.hidingEpochs()));

    assertThat(caught.failure().getMessage()).containsPattern(LOSS + "|REPLICAS_CONVERGE");
  }

  @Test
  void itCatchesAWatermarkThatRunsAheadOfAFollower() {
    History caught =
        firstFailure(
            false, cluster -> cluster.network.tamper(Tampering.overstatingProgress(cluster)));

    assertThat(caught.failure().getMessage()).containsPattern(LOSS);
    assertThat(caught.report()).contains("-Dseed=" + caught.seed(), "in sync");
  }

  @Test
  void itCatchesALateMarkerThatEndsTheNextTransaction() {
    assertThat(firstOfTransactions(Tampering::hidingDecisions)).contains("WHOLE_OR_NOT_AT_ALL");
  }

  @Test
  void itCatchesALateWriteThatOpensATransaction() {
    assertThat(firstOfTransactions(Tampering::renewingVouchers)).contains("NO_TRANSACTION_HANGS");
  }

  @Test
  void itCatchesCompactionThatDoesNotWaitForAReplica() {
    assertThat(firstOfTransactions(Tampering::overstatingCompaction))
        .containsPattern("COMPACTION_LEAVES|WHOLE_OR_NOT_AT_ALL|NO_TRANSACTION_HANGS");
  }

  private static String firstOfTransactions(Supplier<Tampering> tampering) {
    return firstFailure(true, cluster -> cluster.network.tamper(tampering.get()))
        .failure()
        .getMessage();
  }

  private static History firstFailure(boolean ofTransactions, Consumer<Cluster> sabotage) {
    for (long seed = 0; seed < 500; seed++) {
      if (History.isOfTransactions(seed) != ofTransactions) {
        continue;
      }
      History history = History.of(seed, sabotage);
      if (history.failed()) {
        System.out.println("Caught by seed " + seed + ": " + history.failure());
        return history;
      }
    }
    throw new AssertionError("No history noticed");
  }
}
