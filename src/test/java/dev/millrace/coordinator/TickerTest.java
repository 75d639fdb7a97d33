package dev.millrace.coordinator;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.bus.Address;
import dev.millrace.bus.Envelope;
import dev.millrace.bus.Loop;
import dev.millrace.model.Workers;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class TickerTest {
  private final OneTimer loop = new OneTimer();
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
  }

  private void tick() {
    ticks++;
    alarms.ringDue();
    ticker.wakeFor(alarms.nextDueMs());
  }

  /** Time that the test moves, and the only timer that a ticker may hold. */
  private static final class OneTimer implements Loop {
    private long nowMs;
    private long dueMs;
    private Runnable task;

    void freeze(long ms) {
      nowMs += ms;
    }

    void pass(long ms) {
      long endMs = nowMs + ms;
      while (task != null && dueMs <= endMs) {
        Runnable due = task;
        task = null;
        nowMs = Math.max(nowMs, dueMs);
        due.run();
      }
      nowMs = endMs;
    }

    @Override
    public long nowMs() {
      return nowMs;
    }

    @Override
    public long steadyMs() {
      return nowMs;
    }

    @Override
    public long after(long delayMs, Runnable next) {
      assertThat(task).as("an earlier timer").isNull();
      task = next;
      dueMs = nowMs + delayMs;
      return 0;
    }

    @Override
    public void cancel(long timer) {
      task = null;
    }

    @Override
    public void endOfTurn(Runnable next) {
      throw new UnsupportedOperationException();
    }

    @Override
    public void execute(Runnable next) {
      throw new UnsupportedOperationException();
    }

    @Override
    public long every(long periodMs, Runnable next) {
      throw new UnsupportedOperationException();
    }

    @Override
    public Workers diskWorkers() {
      throw new UnsupportedOperationException();
    }

    @Override
    public Workers computeWorkers() {
      throw new UnsupportedOperationException();
    }

    @Override
    public Workers backgroundWorkers() {
      throw new UnsupportedOperationException();
    }

    @Override
    public void send(Address to, Envelope envelope) {
      throw new UnsupportedOperationException();
    }

    @Override
    public Future<Void> listen(Address self, Consumer<Envelope> receiver) {
      throw new UnsupportedOperationException();
    }
  }
}
