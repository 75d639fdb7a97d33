package dev.millrace.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.function.Consumer;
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
    History caught = firstFailure(cluster -> cluster.network.tamper(Tampering.hidingEpochs()));

    assertThat(caught.failure().getMessage()).containsPattern(LOSS + "|REPLICAS_CONVERGE");
  }

  @Test
  void itCatchesAWatermarkThatRunsAheadOfAFollower() {
    History caught =
        firstFailure(cluster -> cluster.network.tamper(Tampering.overstatingProgress(cluster)));

    assertThat(caught.failure().getMessage()).containsPattern(LOSS);
    assertThat(caught.report()).contains("-Dseed=" + caught.seed(), "in sync");
  }

  private static History firstFailure(Consumer<Cluster> sabotage) {
    for (long seed = 0; seed < 100; seed++) {
      History history = History.of(seed, sabotage);
      if (history.failed()) {
        System.out.println("Caught by seed " + seed + ": " + history.failure());
        return history;
      }
    }
    throw new AssertionError("No history noticed");
  }
}
