package dev.millrace.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.simulation.cluster.Coverage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.Map;
import org.junit.jupiter.api.Test;

/**
 * {@code -Dmillrace.seeds=N} runs more seeds, and {@code -Dmillrace.first-seed=N} other ones.
 * {@code -Dseed=N} replays one alone, and writes its trace under {@code target/}.
 */
class ClusterSimulationTest {
  private static final Long REPLAYED = Long.getLong("seed");

  @Test
  void everyRunKeepsTheInvariants() throws IOException {
    if (REPLAYED == null) {
      explore(Long.getLong("millrace.first-seed", 0), Integer.getInteger("millrace.seeds", 300));
      return;
    }
    SimulationRun run = SimulationRun.of(REPLAYED);
    Path trace = Files.write(Path.of("target", "seed-" + REPLAYED + ".txt"), run.trace());
    if (run.failed()) {
      throw new AssertionError(run.failure() + "; see " + trace, run.failure());
    }
  }

  private static void explore(long firstSeed, int seeds) {
    Map<Coverage, Integer> runs = new EnumMap<>(Coverage.class);
    for (long seed = firstSeed; seed < firstSeed + seeds; seed++) {
      SimulationRun run = SimulationRun.of(seed);
      if (run.failed()) {
        throw new AssertionError(run.report(), run.failure());
      }
      run.coverage().keySet().forEach(point -> runs.merge(point, 1, Integer::sum));
    }
    System.out.printf("Of %d runs, so many reached: %s%n", seeds, runs);
    for (Coverage point : Coverage.values()) {
      if (!point.name().startsWith("EXCUSED")) {
        assertThat(runs.getOrDefault(point, 0))
            .as("runs with %s", point)
            .isGreaterThanOrEqualTo(seeds / 24);
      }
    }
  }
}
