package dev.millrace.partition;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.bus.ManualLoop;
import io.vertx.core.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CompactionThrottlerTest {
  private static final long STEP_MS = 10;

  private final ManualLoop loop = new ManualLoop();
  private long storedBytes;
  private long stepBytes = 4 << 20;
  private final CompactionThrottler throttler = new CompactionThrottler(loop, () -> storedBytes);

  @Test
  void anIdleNodeCompactsWithoutPauses() {
    assertThat(stepsInASecond(0)).isEqualTo(100);
  }

  @Test
  void whileClientsWriteItWorksAFifthOfTheTime() {
    assertThat(stepsInASecond(200)).isEqualTo(20);
  }

  @Test
  void aFollowerPausesForAsLongAsItReplicates() {
    throttler.recordReplicated(200);
    assertThat(stepsInASecond(0)).isEqualTo(20);

    throttler.recordReplicated(200);
    assertThat(stepsInASecond(0)).isEqualTo(100);
  }

  @ParameterizedTest
  @ValueSource(ints = {4 << 20, 512 << 10, 16 << 10})
  void itPausesLessRatherThanFallBehindTheWritesToCompactedTopics(int bytesPerStep) {
    stepBytes = bytesPerStep;
    long appended = 5L * stepBytes;
    throttler.recordAppended(appended);
    assertThat(stepsInASecond(200) * stepBytes).isBetween(8 * appended, 9 * appended);

    throttler.recordAppended(10 * appended);
    assertThat(stepsInASecond(200)).isEqualTo(100);
  }

  private int stepsInASecond(int bytesStoredInEach) {
    int steps = 0;
    for (long endMs = loop.monotonicMs() + 1000; loop.monotonicMs() < endMs; steps++) {
      throttler.beforeStep();
      loop.pass(STEP_MS);
      storedBytes += bytesStoredInEach;
      Future<Void> paused = throttler.afterStep(stepBytes);
      while (!paused.isComplete()) {
        loop.pass(1);
      }
    }
    return steps;
  }
}
