package dev.millrace.broker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.model.Principal;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ByteRateTest {
  private final ByteRate rate = new ByteRate(1000, Map.of("loader", 5000L, "admin", 0L));

  @Test
  void aSecondsWorthIsFreeAndTheRestIsWaitedFor() {
    assertThat(rate.charge("a", 1000, 0)).isZero();
    assertThat(rate.charge("a", 2500, 0)).isEqualTo(2500);
    assertThat(rate.charge("a", 0, 2000)).isEqualTo(500);
    assertThat(rate.charge("b", 1000, 2000)).isZero();
  }

  @Test
  void quietTimeIsNotSavedUp() {
    rate.charge("a", 1, 0);

    assertThat(rate.charge("a", 3000, 3_600_000)).isEqualTo(2000);
  }

  @Test
  void aDebtOutlastsACrowdOfOthers() {
    rate.charge("a", 60_000, 0);

    IntStream.range(0, 5000).forEach(n -> rate.charge("user " + n, 1, n));

    assertThat(rate.charge("a", 0, 5000)).isEqualTo(54_000);
  }

  @Test
  void aUsersOwnRateBeatsTheUsualOne() {
    assertThat(
            Stream.of("other", "loader", "admin")
                .map(name -> rate.burstBytes(Principal.user(name, "", 0))))
        .containsExactly(1000, 5000, Integer.MAX_VALUE);
  }
}
