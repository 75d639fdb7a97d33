package dev.millrace.metadata;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.metadata.settings.SettingUnits;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SettingUnitsTest {
  @ParameterizedTest
  @CsvSource({
    "retention.ms, 7 d, 604800000",
    "retention.ms, 1h30m, 5400000",
    "segment.ms, 1.5 Hours, 5400000",
    "retention.ms, 1 min 5 ms, 60005",
    "retention.ms, -1, -1",
    "retention.bytes, 10GiB, 10737418240",
    "retention.bytes, 2 MB, 2000000",
    "retention.bytes, 9007199254740993 B, 9007199254740993",
    "min.insync.replicas, 2 d, 2 d"
  })
  void reads(String key, String typed, String plain) {
    assertThat(SettingUnits.toPlain(key, typed)).isEqualTo(plain);
  }

  @ParameterizedTest
  @CsvSource({
    "retention.ms, 1 M",
    "retention.ms, 1 month",
    "retention.ms, 1 h 30",
    "retention.ms, '1,5 d'",
    "retention.ms, -7 d",
    "retention.ms, 0.5 ms",
    "retention.ms, 1e3",
    "retention.ms, 7 GiB",
    "retention.bytes, 7 d",
    "retention.bytes, 10 G"
  })
  void guessesNothing(String key, String typed) {
    assertThatThrownBy(() -> SettingUnits.toPlain(key, typed)).hasMessageContainingAll(key, typed);
  }
}
