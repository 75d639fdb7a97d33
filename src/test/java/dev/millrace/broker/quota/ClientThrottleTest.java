package dev.millrace.broker.quota;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.bus.ManualLoop;
import dev.millrace.metadata.quota.ClientQuota;
import dev.millrace.model.Principal;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ClientThrottleTest {
  private static final Principal WHO = Principal.ANONYMOUS;

  private final ManualLoop loop = new ManualLoop();
  private final ByteRateQuota rate =
      new ByteRateQuota(Map::of, ClientQuota::readRate, 1000, Map.of());
  private int timesUnthrottled;
  private final ClientThrottle throttle = new ClientThrottle(loop, () -> timesUnthrottled++);

  @Test
  void aUserWithinTheQuotaIsNotThrottled() {
    rate.record(WHO, 1000, loop);

    assertThat(throttle.maybeThrottle(WHO, "", rate)).isFalse();
    assertThat(loop.timerCount()).isZero();
  }

  @Test
  void repeatedChecksShareOneThrottleTimer() {
    rate.record(WHO, 1500, loop);
    assertThat(throttle.maybeThrottle(WHO, "", rate)).isTrue();
    loop.pass(499);
    assertThat(throttle.maybeThrottle(WHO, "", rate)).isTrue();
    assertThat(timesUnthrottled).isZero();

    loop.pass(1);

    assertThat(timesUnthrottled).isOne();
    assertThat(throttle.maybeThrottle(WHO, "", rate)).isFalse();
  }
}
