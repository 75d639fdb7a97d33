package dev.millrace.web.net;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class HoldingsTest {
  private final List<String> evicted = new ArrayList<>();
  private final Holdings<String> holdings = new Holdings<>(100_000, evicted::add);

  @Test
  void thoseThatBeganFirstGoFirstHoweverTheyTrickle() {
    holdings.set("old", 40_000);
    holdings.set("middle", 40_000);
    holdings.set("old", 40_001);

    holdings.set("new", 40_000);

    assertThat(evicted).containsExactly("old");
  }

  @Test
  void oneThatFinishesStartsAnew() {
    holdings.set("steady", 40_000);
    holdings.set("stalled", 40_000);
    holdings.set("steady", 0);

    holdings.set("steady", 70_000);

    assertThat(evicted).containsExactly("stalled");
  }

  @Test
  void littleIsNeverCountedAndOneAloneMayBeAsLargeAsItsOwnLimitAllows() {
    IntStream.range(0, 100).forEach(n -> holdings.set("idle " + n, Holdings.ALLOWANCE_BYTES));

    holdings.set("large", 1_000_000);

    assertThat(evicted).isEmpty();
  }
}
