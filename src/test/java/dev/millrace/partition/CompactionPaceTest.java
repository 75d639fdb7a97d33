package dev.millrace.partition;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.bus.ManualLoop;
import io.vertx.core.Future;
import org.junit.jupiter.api.Test;

class CompactionPaceTest {
  private static final long STEP_MS = 10;

  private final ManualLoop loop = new ManualLoop();
  private long storedBytes;
  private final CompactionPace pace = new CompactionPace(loop, () -> storedBytes);

  @Test
  void aNodeThatNobodyWritesToCompactsWithoutRest() {
    assertThat(stepsInASecond(0)).isEqualTo(100);
  }

  @Test
  void whileClientsWriteItWorksAFifthOfTheTime() {
    assertThat(stepsInASecond(200)).isBetween(20, 21);
  }

  @Test
  void itRestsLessRatherThanFallBehindWhatCompactedTopicsTakeIn() {
    long appended = 20 << 20;
    pace.noteAppended(appended);
    assertThat((long) stepsInASecond(200) * CompactionPace.STEP_BYTES)
        .isBetween(8 * appended, 9 * appended);

    pace.noteAppended(10 * appended);
    assertThat(stepsInASecond(200)).isBetween(98, 100);
  }

  private int stepsInASecond(int bytesStoredInEach) {
    int steps = 0;
    for (long endMs = loop.steadyMs() + 1000; loop.steadyMs() < endMs; steps++) {
      Future<Long> step =
          pace.run(
              () -> {
                loop.freeze(STEP_MS);
                return storedBytes += bytesStoredInEach;
              });
      while (!step.isComplete()) {
        loop.pass(1);
      }
    }
    return steps;
  }
}
