package dev.millrace.web.net;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class EvictingMemoryBudgetTest {
  private final List<String> evicted = new ArrayList<>();
  private final EvictingMemoryBudget<String> budget =
      new EvictingMemoryBudget<>(100_000, evicted::add);

  @Test
  void theOldestHoldersAreEvictedFirstHoweverTheyTrickle() {
    budget.set("old", 40_000);
    budget.set("middle", 40_000);
    budget.set("old", 40_001);

    budget.set("new", 40_000);

    assertThat(evicted).containsExactly("old");
  }

  @Test
  void aHolderThatFinishesGoesToTheBack() {
    budget.set("steady", 40_000);
    budget.set("stalled", 40_000);
    budget.set("steady", 0);

    budget.set("steady", 70_000);

    assertThat(evicted).containsExactly("stalled");
  }

  @Test
  void smallAmountsAreNotCountedAndASoleHolderIsNotEvicted() {
    IntStream.range(0, 100)
        .forEach(n -> budget.set("idle " + n, EvictingMemoryBudget.ALLOWANCE_BYTES));

    budget.set("large", 1_000_000);

    assertThat(evicted).isEmpty();
  }
}
