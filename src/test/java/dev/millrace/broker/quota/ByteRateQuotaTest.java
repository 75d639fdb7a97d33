package dev.millrace.broker.quota;

import static dev.millrace.metadata.quota.QuotaEntity.DEFAULT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.bus.ManualLoop;
import dev.millrace.metadata.quota.ClientQuota;
import dev.millrace.metadata.quota.QuotaEntity;
import dev.millrace.model.Principal;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ByteRateQuotaTest {
  private final ManualLoop loop = new ManualLoop();
  private final Map<QuotaEntity, ClientQuota> stored = new HashMap<>();
  private final ByteRateQuota rate =
      new ByteRateQuota(
          () -> stored, ClientQuota::writeRate, 1000, Map.of("loader", 5000L, "admin", 0L));

  @Test
  void aSecondsWorthIsFreeAndTheRestIsWaitedFor() {
    assertThat(record("a", "", 1000)).isZero();
    assertThat(record("a", "", 2500)).isEqualTo(2500);
    loop.pass(2000);
    assertThat(record("a", "other", 0)).isEqualTo(500);
    assertThat(record("b", "", 1000)).isZero();
  }

  @Test
  void quietTimeIsNotSavedUp() {
    record("a", "", 1);
    loop.pass(3_600_000);

    assertThat(record("a", "", 3000)).isEqualTo(2000);
  }

  @Test
  void aThrottledUserIsRememberedAmongManyOthers() {
    record("a", "", 60_000);

    for (int n = 0; n < 5000; n++) {
      record("user " + n, "", 1);
      loop.pass(1);
    }

    assertThat(record("a", "", 0)).isEqualTo(54_000);
  }

  @Test
  void aUsersOwnRateOverridesTheDefault() {
    assertThat(Stream.of("other", "loader", "admin").map(name -> rateOf(name, "")))
        .containsExactly(1000, 5000, Integer.MAX_VALUE);
  }

  @Test
  void storedQuotasApplyInKafkasOrderAndBeforeTheConfig() {
    List<QuotaEntity> order =
        List.of(
            new QuotaEntity("loader", "c"),
            new QuotaEntity("loader", DEFAULT),
            new QuotaEntity("loader", null),
            new QuotaEntity(DEFAULT, "c"),
            new QuotaEntity(DEFAULT, DEFAULT),
            new QuotaEntity(DEFAULT, null),
            new QuotaEntity(null, "c"),
            new QuotaEntity(null, DEFAULT));
    order.forEach(entity -> store(entity, 1 + order.indexOf(entity)));

    for (QuotaEntity entity : order) {
      assertThat(rateOf("loader", "c")).isEqualTo(1 + order.indexOf(entity));
      // A rate for the other direction hides nothing.
      stored.put(entity, new ClientQuota(entity, ClientQuota.UNSET, 77));
    }
    assertThat(rateOf("loader", "c")).isEqualTo(5000);
  }

  @ParameterizedTest
  @CsvSource({
    "a , c , false, false",
    "a , '', false, false",
    "a ,   , true , false",
    "'', c , false, false",
    "'', '', false, false",
    "'',   , true , false",
    "  , c , false, true",
    "  , '', false, true"
  })
  void aRateIsSharedOverThePartThatItsEntityLeavesOut(
      String user, String clientId, boolean withOtherClient, boolean withOtherUser) {
    store(new QuotaEntity(user, clientId), 10);

    assertThat(record("a", "c", 100)).isEqualTo(9000);

    assertThat(record("a", "d", 0) > 0).isEqualTo(withOtherClient);
    assertThat(record("b", "c", 0) > 0).isEqualTo(withOtherUser);
  }

  @Test
  void aHigherRateShortensTheWaitAndALowerOneDoesNotLengthenIt() {
    assertThat(record("a", "", 100_000)).isEqualTo(99_000);

    store(new QuotaEntity("a", null), 10_000);
    assertThat(record("a", "", 0)).isEqualTo(9000);

    store(new QuotaEntity("a", null), 1);
    assertThat(record("a", "", 0)).isEqualTo(9000);
  }

  @Test
  void clientIdsBeyondTheBoundShareOneRate() {
    store(new QuotaEntity(null, DEFAULT), 1000);
    IntStream.range(0, RateUsage.MAX_ACCOUNTS).forEach(n -> record("a", "id " + n, 1));

    record("a", "one more", 2000);

    assertThat(record("a", "another", 0)).isEqualTo(1000);
    assertThat(record("a", "id 7", 0)).isZero();
  }

  private void store(QuotaEntity entity, long writeRate) {
    stored.put(entity, new ClientQuota(entity, writeRate, ClientQuota.UNSET));
  }

  private int rateOf(String user, String clientId) {
    return rate.burstBytes(Principal.user(user, "", 0), clientId);
  }

  private int record(String user, String clientId, long bytes) {
    return rate.record(Principal.user(user, "", 0), clientId, bytes, loop);
  }
}
