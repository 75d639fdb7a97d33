package dev.millrace.log.compaction;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class OffsetMapTest {
  @Test
  void noTwoKeysAreConfusedAndTheMapStopsAtItsBound() {
    var map = new OffsetMap(1 << 20);
    int count = 0;
    while (map.put(Integer.toString(count).getBytes(UTF_8), count)) {
      count++;
    }

    assertThat(count).isBetween(25_000, 35_000);
    for (int n = 0; n < 2 * count; n++) {
      byte[] key = Integer.toString(n).getBytes(UTF_8);
      assertThat(map.hasNewer(key, n)).isFalse();
      assertThat(map.hasNewer(key, n < count ? n - 1 : -1)).isEqualTo(n < count);
    }
    assertThat(new OffsetMap(10).put(new byte[1000], 0)).as("one key always fits").isTrue();
  }
}
