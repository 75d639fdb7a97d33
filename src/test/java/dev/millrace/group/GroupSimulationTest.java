package dev.millrace.group;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.group.GroupSimulation.Fault;
import java.util.Arrays;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** {@code -Dmillrace.seeds=N} runs more histories; a failure names the seed that replays it. */
class GroupSimulationTest {
  private static final int SEEDS = Integer.getInteger("millrace.seeds", 300);

  @Test
  void noHistoryBreaksAnInvariant() {
    assertThat(failures(Fault.NONE).limit(3)).isEmpty();
  }

  @Test
  void itCatchesResponsesSentBeforeTheirRecordsAreCommitted() {
    assertThat(failures(Fault.ANSWERS_BEFORE_STORING).anyMatch(it -> it.contains("two owners")))
        .isTrue();
  }

  @Test
  void itCatchesAStaleCommit() {
    assertThat(failures(Fault.COMMITS_NOT_FENCED).anyMatch(it -> it.contains("stale commit")))
        .isTrue();
  }

  @Test
  void itCatchesAnUnevenGroup() {
    assertThat(failures(Fault.NO_REVOCATION).anyMatch(it -> it.contains("left short"))).isTrue();
  }

  private static Stream<String> failures(Fault fault) {
    return IntStream.range(0, SEEDS)
        .mapToObj(seed -> failure(seed, fault))
        .filter(Objects::nonNull);
  }

  private static String failure(int seed, Fault fault) {
    try {
      new GroupSimulation(seed, fault).run();
      return null;
    } catch (AssertionError | RuntimeException e) {
      return "seed "
          + seed
          + ": "
          + e
          + " at "
          + Arrays.stream(e.getStackTrace()).limit(8).toList();
    }
  }
}
