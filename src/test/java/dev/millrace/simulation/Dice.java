package dev.millrace.simulation;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.UUID;

/** All the chance in one history. */
final class Dice {
  private final Random random;

  Dice(long seed) {
    // Random's first numbers hardly differ between neighbouring seeds.
    random = new Random(seed * 0x9E3779B97F4A7C15L);
  }

  boolean percent(int chance) {
    return random.nextInt(100) < chance;
  }

  /** Both ends included. */
  int between(int least, int most) {
    return least + random.nextInt(most - least + 1);
  }

  /** Mostly up to {@code usualMs}, and once in a while up to {@code worstMs}. */
  int delayMs(int usualMs, int worstMs) {
    return between(0, percent(4) ? worstMs : usualMs);
  }

  <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  <T> List<T> some(Collection<T> choices, int count) {
    List<T> shuffled = new ArrayList<>(choices);
    Collections.shuffle(shuffled, random);
    return List.copyOf(shuffled.subList(0, Math.min(count, shuffled.size())));
  }

  UUID id() {
    return new UUID(random.nextLong(), random.nextLong());
  }
}
