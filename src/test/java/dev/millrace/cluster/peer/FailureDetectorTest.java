package dev.millrace.cluster.peer;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class FailureDetectorTest {
  private long nowMs = -5000;
  private final FailureDetector silence = new FailureDetector(nowMs);

  @Test
  void aNodeTurnsGoneOnceAfterTheLimit() {
    silence.heard(1);
    assertThat(runFor(1950)).isEmpty();
    assertThat(runFor(50)).containsExactly(1);
    assertThat(runFor(5000)).isEmpty();
    assertThat(silence.gone()).containsExactly(1);
  }

  @Test
  void eachBeatStartsTheCountAgainAndBringsANodeBack() {
    silence.heard(1);
    runFor(1500);
    silence.heard(1);
    assertThat(runFor(1500)).isEmpty();
    assertThat(runFor(500)).containsExactly(1);
    silence.heard(1);
    assertThat(silence.gone()).isEmpty();
  }

  @Test
  void thisProcessesOwnPauseIsNotHeldAgainstOthers() {
    silence.heard(1);
    runFor(500);
    nowMs += 60_000;
    assertThat(runFor(1000)).isEmpty();
    assertThat(runFor(400)).containsExactly(1);
  }

  @Test
  void aNodeThatNeverSpeaksIsUnknownForTheLimitFromWhenItWasFirstExpected() {
    runFor(5000);
    silence.expect(1);
    assertThat(runFor(1950)).isEmpty();
    silence.expect(1);
    assertThat(runFor(50)).containsExactly(1);
    silence.expect(1);
    assertThat(silence.gone()).containsExactly(1);
  }

  @Test
  void proofOfAnEndNeedsNoWaitAndAForgottenNodeIsNeitherWay() {
    silence.heard(1);
    silence.heard(2);
    silence.markStopped(1);
    silence.forget(2);
    assertThat(silence.gone()).containsExactly(1);
    assertThat(runFor(5000)).isEmpty();
  }

  private List<Integer> runFor(long ms) {
    List<Integer> turned = new ArrayList<>();
    for (long end = nowMs + ms; nowMs < end; ) {
      nowMs += FailureDetector.TICK_MS;
      turned.addAll(silence.tick(nowMs));
    }
    return turned;
  }
}
