package dev.millrace.coordinator;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.bus.ForgivingClock;
import dev.millrace.bus.ManualLoop;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class TickerTest {
  private final ManualLoop loop = new ManualLoop();
  private final ForgivingClock clock = new ForgivingClock(loop::steadyMs, loop::nowMs);
  private final Alarms alarms = new Alarms(clock);
  private final Ticker ticker = new Ticker(loop, clock, this::tick);
  private final List<Long> rungAtMs = new ArrayList<>();
  private int ticks;

  @Test
  void aFarAlarmRingsOnTimeAfterFewTicksAndThenNothingWakes() {
    setAlarmIn(60_000);

    loop.pass(3_600_000);

    assertThat(rungAtMs).hasSize(1);
    assertThat(rungAtMs.get(0)).isBetween(60_000L, 60_000 + Ticker.SHORTEST_SLEEP_MS);
    assertThat(ticks).isLessThan(15);
  }

  @Test
  void aNearerAlarmCutsASleepShortAndDelaysNoOther() {
    setAlarmIn(60_000);
    loop.pass(10_000);
    setAlarmIn(1_400);

    loop.pass(60_000);

    assertThat(rungAtMs).hasSize(2);
    assertThat(rungAtMs.get(0)).isBetween(11_400L, 11_400 + Ticker.SHORTEST_SLEEP_MS);
    assertThat(rungAtMs.get(1)).isBetween(60_000L, 60_000 + Ticker.SHORTEST_SLEEP_MS);
  }

  @Test
  void theNodesOwnPauseLeavesAnAlarmHalfOfItsTime() {
    setAlarmIn(600_000);
    setAlarmIn(10_000);

    loop.freeze(3_600_000);
    loop.pass(5_000 - ForgivingClock.LONGEST_STEP_MS - 1);
    assertThat(rungAtMs).isEmpty();

    loop.pass(Ticker.SHORTEST_SLEEP_MS + 1);
    assertThat(rungAtMs).hasSize(1);
  }

  private void setAlarmIn(long delayMs) {
    alarms.create(() -> rungAtMs.add(loop.steadyMs())).setIn(delayMs);
    ticker.wakeFor(alarms.nextDueMs());
    assertThat(loop.timerCount()).isLessThanOrEqualTo(1);
  }

  private void tick() {
    ticks++;
    alarms.ringDue();
    ticker.wakeFor(alarms.nextDueMs());
    assertThat(loop.timerCount()).isLessThanOrEqualTo(1);
  }
}
