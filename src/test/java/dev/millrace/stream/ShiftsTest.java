package dev.millrace.stream;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.bus.ManualLoop;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

class ShiftsTest implements Shifts.Work {
  private static final Pace PACE = Pace.of(1000, 2, 1);

  private final ManualLoop loop = new ManualLoop();
  private final Shifts shifts = new Shifts(loop, this);
  private final boolean[] owed = new boolean[Shifts.COUNT];
  private final List<Integer> served = new ArrayList<>();

  @Test
  void afterAQuietSpellEveryoneIsServedAtOnce() {
    assertThat(round(PACE)).hasSize(Shifts.COUNT);
    loop.pass(PACE.patienceMs());
    assertThat(round(PACE)).hasSize(Shifts.COUNT);
  }

  @Test
  void aBusyTopicServesOneShiftARoundInTurnEvenIfRoundsAreALittleLate() {
    round(PACE);
    for (int round = 0; round < 100; round++) {
      loop.pass(PACE.roundMs() + round % 3);
      assertThat(round(PACE)).containsExactly(round % Shifts.COUNT);
    }
  }

  @Test
  void whenRecordsStopTheRestAreServedWithinTheirPatienceAndNoTimerStays() {
    for (int round = 0; round < 20; round++) {
      loop.pass(PACE.roundMs());
      round(PACE);
    }
    assertThat(owed).contains(true);

    loop.pass(PACE.patienceMs());

    assertThat(owed).containsOnly(false);
    assertThat(loop.timerCount()).isZero();
  }

  @Test
  void smallFeedsHaveNoShifts() {
    for (Pace pace : List.of(Pace.of(10, 2, 1), Pace.of(1000, 1000, 1), Pace.of(600, 1, 600))) {
      assertThat(round(pace)).hasSize(Shifts.COUNT);
    }
    assertThat(Pace.of(10, 2, 1)).isEqualTo(Pace.AT_ONCE);
  }

  private List<Integer> round(Pace pace) {
    Arrays.fill(owed, true);
    shifts.onRound(pace.patienceMs());
    List<Integer> sinceLastRound = List.copyOf(served);
    served.clear();
    return sinceLastRound;
  }

  @Override
  public boolean isOwed(int shift) {
    return owed[shift];
  }

  @Override
  public void serve(int shift) {
    if (owed[shift]) {
      owed[shift] = false;
      served.add(shift);
    }
  }
}
