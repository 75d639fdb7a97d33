package dev.millrace.stream.catchup;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class OffsetRangeCacheTest {
  private final OffsetRangeCache<String, String> cache = new OffsetRangeCache<>(25_000);

  @Test
  void findsAValueByAnyOffsetInItsRange() {
    cache.put("p", 10, 20, "a", 1, 0);

    assertThat(cache.find("p", 10, 0)).isEqualTo("a");
    assertThat(cache.find("p", 19, 0)).isEqualTo("a");
    assertThat(cache.find("p", 9, 0)).isNull();
    assertThat(cache.find("p", 20, 0)).isNull();
    assertThat(cache.find("q", 10, 0)).isNull();
  }

  @Test
  void evictsTheLeastRecentlyUsedButNeverTheNewest() {
    cache.put("p", 0, 1, "a", 10_000, 0);
    cache.put("p", 2, 3, "b", 10_000, 0);
    cache.find("p", 0, 0);
    cache.put("p", 4, 5, "c", 10_000, 0);

    assertThat(cache.find("p", 0, 0)).isEqualTo("a");
    assertThat(cache.find("p", 2, 0)).isNull();

    cache.put("p", 6, 7, "over the budget", 100_000, 0);

    assertThat(cache.find("p", 0, 0)).isNull();
    assertThat(cache.find("p", 6, 0)).isEqualTo("over the budget");
  }

  @Test
  void aScanLeavesOnlyItsLastFewValuesAndThoseThatWereReadAgain() {
    cache.put("other", 0, 1, "kept", 1000, 0);
    for (int at = 0; at < 100; at++) {
      cache.put("p", at, at + 1, "v" + at, 1000, 0);
      if (at == 11) {
        cache.find("p", 10, 0);
      }
    }

    assertThat(IntStream.range(0, 100).filter(at -> cache.find("p", at, 0) != null))
        .containsExactly(10, 98, 99);
    assertThat(cache.find("other", 0, 0)).isEqualTo("kept");
  }

  @Test
  void expiresValuesByTheTimeOfTheirLastUse() {
    cache.put("p", 0, 1, "a", 1, 100);
    cache.put("p", 1, 2, "b", 1, 200);
    cache.find("p", 0, 300);

    cache.evictUnusedSince(200);

    assertThat(cache.find("p", 0, 400)).isEqualTo("a");
    assertThat(cache.find("p", 1, 400)).isNull();
  }
}
