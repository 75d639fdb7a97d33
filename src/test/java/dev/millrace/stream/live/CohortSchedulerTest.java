package dev.millrace.stream.live;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.bus.ManualLoop;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

class CohortSchedulerTest implements CohortScheduler.Deliveries {
  private static final FanOutPacing PACING = FanOutPacing.of(1000, 2, 1);

  private final ManualLoop loop = new ManualLoop();
  private final CohortScheduler scheduler = new CohortScheduler(loop, this);
  private final boolean[] pending = new boolean[CohortScheduler.COUNT];
  private final List<Integer> delivered = new ArrayList<>();

  @Test
  void afterAnIdlePeriodEveryCohortIsServedAtOnce() {
    assertThat(round(PACING)).hasSize(CohortScheduler.COUNT);
    loop.pass(PACING.maxDelayMs());
    assertThat(round(PACING)).hasSize(CohortScheduler.COUNT);
  }

  @Test
  void aBusyTopicServesOneCohortARoundEvenIfRoundsAreALittleLate() {
    round(PACING);
    for (int round = 0; round < 100; round++) {
      loop.pass(PACING.roundMs() + round % 3);
      assertThat(round(PACING)).containsExactly(round % CohortScheduler.COUNT);
    }
  }

  @Test
  void whenRecordsStopTheRestAreServedWithinTheMaxDelayAndNoTimerStays() {
    for (int round = 0; round < 20; round++) {
      loop.pass(PACING.roundMs());
      round(PACING);
    }
    assertThat(pending).contains(true);

    loop.pass(PACING.maxDelayMs());

    assertThat(pending).containsOnly(false);
    assertThat(loop.timerCount()).isZero();
  }

  @Test
  void smallFeedsServeAllCohortsInEveryRound() {
    for (FanOutPacing pacing :
        List.of(
            FanOutPacing.of(10, 2, 1),
            FanOutPacing.of(1000, 1000, 1),
            FanOutPacing.of(600, 1, 600))) {
      assertThat(round(pacing)).hasSize(CohortScheduler.COUNT);
    }
    assertThat(FanOutPacing.of(10, 2, 1)).isEqualTo(FanOutPacing.IMMEDIATE);
  }

  private List<Integer> round(FanOutPacing pacing) {
    Arrays.fill(pending, true);
    scheduler.onRound(pacing.maxDelayMs());
    List<Integer> sinceLastRound = List.copyOf(delivered);
    delivered.clear();
    return sinceLastRound;
  }

  @Override
  public boolean hasPending(int cohort) {
    return pending[cohort];
  }

  @Override
  public void deliver(int cohort) {
    if (pending[cohort]) {
      pending[cohort] = false;
      delivered.add(cohort);
    }
  }
}
