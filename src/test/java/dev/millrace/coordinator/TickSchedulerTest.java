package dev.millrace.coordinator;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.bus.ManualLoop;
import dev.millrace.bus.PauseAwareClock;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class TickSchedulerTest {
  private final ManualLoop loop = new ManualLoop();
  private final PauseAwareClock clock = new PauseAwareClock(loop::monotonicMs, loop::nowMs);
  private final TimerQueue timers = new TimerQueue(clock);
  private final TickScheduler ticker = new TickScheduler(loop, clock, this::tick);
  private final List<Long> rungAtMs = new ArrayList<>();
  private int ticks;

  @Test
  void aFarAlarmRingsOnTimeAfterFewTicksAndThenNothingWakes() {
    setAlarmIn(60_000);

    loop.pass(3_600_000);

    assertThat(rungAtMs).hasSize(1);
    assertThat(rungAtMs.get(0)).isBetween(60_000L, 60_000 + TickScheduler.MIN_SLEEP_MS);
    assertThat(ticks).isLessThan(15);
  }

  @Test
  void aNearerAlarmCutsASleepShortAndDelaysNoOther() {
    setAlarmIn(60_000);
    loop.pass(10_000);
    setAlarmIn(1_400);

    loop.pass(60_000);

    assertThat(rungAtMs).hasSize(2);
    assertThat(rungAtMs.get(0)).isBetween(11_400L, 11_400 + TickScheduler.MIN_SLEEP_MS);
    assertThat(rungAtMs.get(1)).isBetween(60_000L, 60_000 + TickScheduler.MIN_SLEEP_MS);
  }

  @Test
  void theNodesOwnPauseLeavesAnAlarmHalfOfItsTime() {
    setAlarmIn(600_000);
    setAlarmIn(10_000);

    loop.freeze(3_600_000);
    loop.pass(5_000 - PauseAwareClock.MAX_STEP_MS - 1);
    assertThat(rungAtMs).isEmpty();

    loop.pass(TickScheduler.MIN_SLEEP_MS + 1);
    assertThat(rungAtMs).hasSize(1);
  }

  private void setAlarmIn(long delayMs) {
    timers.create(() -> rungAtMs.add(loop.monotonicMs())).schedule(delayMs);
    ticker.wakeFor(timers.nextDueMs());
    assertThat(loop.timerCount()).isLessThanOrEqualTo(1);
  }

  private void tick() {
    ticks++;
    timers.runDue();
    ticker.wakeFor(timers.nextDueMs());
    assertThat(loop.timerCount()).isLessThanOrEqualTo(1);
  }
}
