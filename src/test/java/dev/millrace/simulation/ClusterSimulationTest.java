package dev.millrace.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.Map;
import org.junit.jupiter.api.Test;

/**
 * {@code -Dmillrace.seeds=N} runs more histories. {@code -Dseed=N} replays one alone, and writes
 * its trace under {@code target/}.
 */
class ClusterSimulationTest {
  private static final Long REPLAYED = Long.getLong("seed");

  @Test
  void everyHistoryKeepsTheInvariants() throws IOException {
    if (REPLAYED == null) {
      explore(Integer.getInteger("millrace.seeds", 1000));
      return;
    }
    History history = History.of(REPLAYED);
    Path trace = Files.write(Path.of("target", "seed-" + REPLAYED + ".txt"), history.trace());
    if (history.failed()) {
      throw new AssertionError(history.failure() + "; see " + trace, history.failure());
    }
  }

  private static void explore(int seeds) {
    Map<Sight, Integer> histories = new EnumMap<>(Sight.class);
    for (long seed = 0; seed < seeds; seed++) {
      History history = History.of(seed);
      if (history.failed()) {
        throw new AssertionError(history.report(), history.failure());
      }
      history.sights().keySet().forEach(sight -> histories.merge(sight, 1, Integer::sum));
    }
    System.out.printf("Of %d histories, so many reached: %s%n", seeds, histories);
    for (Sight sight : Sight.values()) {
      if (!sight.name().startsWith("EXCUSED")) {
        assertThat(histories.getOrDefault(sight, 0))
            .as("histories with %s", sight)
            .isGreaterThanOrEqualTo(seeds / 20);
      }
    }
  }
}
