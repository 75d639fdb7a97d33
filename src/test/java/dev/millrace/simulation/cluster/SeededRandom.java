package dev.millrace.simulation.cluster;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.UUID;

/** The one source of randomness in a run. */
public final class SeededRandom {
  private final Random source;

  public SeededRandom(long seed) {
    // Random's first numbers hardly differ between neighbouring seeds.
    source = new Random(seed * 0x9E3779B97F4A7C15L);
  }

  public boolean percent(int chance) {
    return source.nextInt(100) < chance;
  }

  /** Both ends included. */
  public int between(int min, int max) {
    return min + source.nextInt(max - min + 1);
  }

  /** Mostly up to {@code usualMs}, and once in a while up to {@code worstMs}. */
  public int delayMs(int usualMs, int worstMs) {
    return between(0, percent(4) ? worstMs : usualMs);
  }

  public <T> T pick(List<T> choices) {
    return choices.get(source.nextInt(choices.size()));
  }

  public <T> List<T> some(Collection<T> choices, int count) {
    List<T> shuffled = new ArrayList<>(choices);
    Collections.shuffle(shuffled, source);
    return List.copyOf(shuffled.subList(0, Math.min(count, shuffled.size())));
  }

  UUID id() {
    return new UUID(source.nextLong(), source.nextLong());
  }
}
