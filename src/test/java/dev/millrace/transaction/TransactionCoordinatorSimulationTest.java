package dev.millrace.transaction;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;

/** Replay a failure with {@code -Dseed=N}, or try more with {@code -Dseeds=N}. */
class TransactionCoordinatorSimulationTest {
  @Test
  void everyTransactionIsAtomicAndEndsAsAcknowledged() {
    long first = Long.getLong("seed", 0);
    Set<String> seen = new TreeSet<>();
    for (long seed = first; seed < first + Long.getLong("seeds", 150); seed++) {
      var simulation = new TransactionCoordinatorSimulation(seed);
      try {
        simulation.run(3000);
      } catch (AssertionError | RuntimeException failure) {
        throw new AssertionError("Seed " + seed + ": " + failure.getMessage(), failure);
      }
      seen.addAll(simulation.seen);
    }
    assertThat(seen)
        .contains(
            "commit",
            "abort",
            "crash with markers on their way",
            "late write refused",
            "new producer id",
            "PRODUCER_FENCED");
  }
}
