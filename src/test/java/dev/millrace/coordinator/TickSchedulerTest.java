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
  private final List<Long> firedAtMs = new ArrayList<>();
  private int ticks;

  @Test
  void aFarTimerFiresOnTimeAfterFewTicksAndThenNothingWakes() {
    scheduleIn(60_000);

    loop.pass(3_600_000);

    assertThat(firedAtMs).hasSize(1);
    assertThat(firedAtMs.get(0)).isBetween(60_000L, 60_000 + TickScheduler.MIN_SLEEP_MS);
    assertThat(ticks).isLessThan(15);
  }

  @Test
  void aNearerTimerCutsASleepShortAndDelaysNoOther() {
    scheduleIn(60_000);
    loop.pass(10_000);
    scheduleIn(1_400);

    loop.pass(60_000);

    assertThat(firedAtMs).hasSize(2);
    assertThat(firedAtMs.get(0)).isBetween(11_400L, 11_400 + TickScheduler.MIN_SLEEP_MS);
    assertThat(firedAtMs.get(1)).isBetween(60_000L, 60_000 + TickScheduler.MIN_SLEEP_MS);
  }

  @Test
  void theNodesOwnPauseLeavesAnTimerHalfOfItsTime() {
    scheduleIn(600_000);
    scheduleIn(10_000);

    loop.freeze(3_600_000);
    loop.pass(5_000 - PauseAwareClock.MAX_STEP_MS - 1);
    assertThat(firedAtMs).isEmpty();

    loop.pass(TickScheduler.MIN_SLEEP_MS + 1);
    assertThat(firedAtMs).hasSize(1);
  }

  private void scheduleIn(long delayMs) {
    timers.create(() -> firedAtMs.add(loop.monotonicMs())).schedule(delayMs);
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
