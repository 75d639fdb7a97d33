package dev.millrace.broker.quota;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.model.Principal;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ByteRateQuotaTest {
  private final ByteRateQuota rate = new ByteRateQuota(1000, Map.of("loader", 5000L, "admin", 0L));

  @Test
  void aSecondsWorthIsFreeAndTheRestIsWaitedFor() {
    assertThat(rate.record("a", 1000, 0)).isZero();
    assertThat(rate.record("a", 2500, 0)).isEqualTo(2500);
    assertThat(rate.record("a", 0, 2000)).isEqualTo(500);
    assertThat(rate.record("b", 1000, 2000)).isZero();
  }

  @Test
  void quietTimeIsNotSavedUp() {
    rate.record("a", 1, 0);

    assertThat(rate.record("a", 3000, 3_600_000)).isEqualTo(2000);
  }

  @Test
  void aThrottledUserIsRememberedAmongManyOthers() {
    rate.record("a", 60_000, 0);

    IntStream.range(0, 5000).forEach(n -> rate.record("user " + n, 1, n));

    assertThat(rate.record("a", 0, 5000)).isEqualTo(54_000);
  }

  @Test
  void aUsersOwnRateOverridesTheDefault() {
    assertThat(
            Stream.of("other", "loader", "admin")
                .map(name -> rate.burstBytes(Principal.user(name, "", 0))))
        .containsExactly(1000, 5000, Integer.MAX_VALUE);
  }
}
