package dev.millrace.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.simulation.cluster.PlantedReplicationBugs;
import dev.millrace.simulation.cluster.PlantedStorageBugs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Takes the same properties as {@link ClusterSimulationTest}. */
class DamageSimulationTest {
  private static final Long REPLAYED = Long.getLong("seed");
  private static final int MAX_FAILURES = 10;

  /** What the runs must reach, or else they would show little. */
  private static final List<String> EVENTS =
      List.of(
          "has been repaired",
          "goes on after offsets",
          "ends in damage",
          "some records were destroyed",
          "gets an old copy of its data folder",
          "gets an old copy of t-0",
          "and its folder ends at",
          "operator: give up on",
          "all is repaired");

  @Test
  void noRecordWithASoundCopyIsLost() throws IOException {
    if (REPLAYED == null) {
      explore(Long.getLong("millrace.first-seed", 0), Integer.getInteger("millrace.seeds", 60));
      return;
    }
    SimulationRun run = SimulationRun.ofDamage(REPLAYED, cluster -> {});
    Path trace = Files.write(Path.of("target", "damage-" + REPLAYED + ".txt"), run.trace());
    if (run.failed()) {
      throw new AssertionError(run.failure() + "; see " + trace, run.failure());
    }
  }

  @Test
  void itCatchesAReplicaThatCutsBeforeItCopies() {
    Optional<SimulationRun> caught =
        LongStream.range(0, 200)
            .mapToObj(
                seed ->
                    SimulationRun.ofDamage(
                        seed,
                        cluster -> cluster.plant(PlantedStorageBugs.cuttingBeforeCopying(cluster))))
            .filter(run -> String.valueOf(run.failure()).contains("THE_LAST_SOUND_COPY_IS_KEPT"))
            .findFirst();

    assertThat(caught).isPresent();
    assertThat(SimulationRun.ofDamage(caught.get().seed(), cluster -> {}).failure()).isNull();
  }

  @Test
  @Tag("heavy")
  void itCatchesAnElectionThatIgnoresMarks() {
    Optional<SimulationRun> caught =
        LongStream.range(0, 600)
            .mapToObj(
                seed ->
                    SimulationRun.ofDamage(
                        seed,
                        cluster -> cluster.network.plant(PlantedReplicationBugs.hidingMarks())))
            .filter(
                run -> String.valueOf(run.failure()).matches(".*(IS_KEPT|IS_LOST|USED_TWICE).*"))
            .findFirst();

    assertThat(caught).isPresent();
    assertThat(SimulationRun.ofDamage(caught.get().seed(), cluster -> {}).failure()).isNull();
  }

  private static void explore(long firstSeed, int seeds) {
    Map<String, Integer> runs = new TreeMap<>();
    List<SimulationRun> failed = new ArrayList<>();
    for (long seed = firstSeed; seed < firstSeed + seeds && failed.size() < MAX_FAILURES; seed++) {
      SimulationRun run = SimulationRun.ofDamage(seed, cluster -> {});
      if (run.failed()) {
        System.out.println("Seed " + seed + " fails: " + run.failure());
        failed.add(run);
      }
      if ((seed - firstSeed + 1) % 5000 == 0) {
        System.out.println("Up to seed " + seed + ", " + failed.size() + " have failed");
      }
      EVENTS.stream()
          .filter(event -> run.trace().stream().anyMatch(line -> line.contains(event)))
          .forEach(event -> runs.merge(event, 1, Integer::sum));
    }
    System.out.printf("Of %d runs, so many reached: %s%n", seeds, runs);
    if (!failed.isEmpty()) {
      throw new AssertionError(
          failed.get(0).report(DamageSimulationTest.class), failed.get(0).failure());
    }
    for (String event : EVENTS) {
      assertThat(runs.getOrDefault(event, 0))
          .as("runs with: %s", event)
          .isGreaterThanOrEqualTo(seeds / 200);
    }
  }
}
