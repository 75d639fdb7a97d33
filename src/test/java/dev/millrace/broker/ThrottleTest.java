package dev.millrace.broker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.bus.ManualLoop;
import dev.millrace.model.Principal;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ThrottleTest {
  private static final Principal WHO = Principal.ANONYMOUS;

  private final ManualLoop loop = new ManualLoop();
  private final ByteRate rate = new ByteRate(1000, Map.of());
  private int timesPaid;
  private final Throttle throttle = new Throttle(loop, () -> timesPaid++);

  @Test
  void aUserWithinTheRateIsNotHeld() {
    rate.charge(WHO, 1000, loop);

    assertThat(throttle.holds(WHO, rate)).isFalse();
    assertThat(loop.timerCount()).isZero();
  }

  @Test
  void aDebtIsWaitedOutOnceHoweverOftenItIsAskedAbout() {
    rate.charge(WHO, 1500, loop);
    assertThat(throttle.holds(WHO, rate)).isTrue();
    loop.pass(499);
    assertThat(throttle.holds(WHO, rate)).isTrue();
    assertThat(timesPaid).isZero();

    loop.pass(1);

    assertThat(timesPaid).isOne();
    assertThat(throttle.holds(WHO, rate)).isFalse();
  }
}
