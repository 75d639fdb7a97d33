package dev.millrace.client;

import java.time.Instant;
import java.util.Map;

/** Where to read from, in each partition of a topic. */
public sealed interface Position {
  /** The oldest record that is kept. */
  static Position earliest() {
    return new Earliest();
  }

  /** The next record to come. */
  static Position latest() {
    return new Last(0);
  }

  /** So many offsets before each partition's end. Compaction and transactions leave some empty. */
  static Position last(long count) {
    return new Last(count);
  }

  /** The first record with this timestamp or a later one, or else the next to come. */
  static Position time(Instant time) {
    return new Time(time);
  }

  /**
   * The offset to read next, by partition. One that is left out starts at its earliest when
   * subscribing, and stays where it is when seeking. An offset past the end is refused.
   */
  static Position offsets(Map<Integer, Long> offsets) {
    return new Offsets(offsets);
  }

  record Earliest() implements Position {}

  record Last(long count) implements Position {
    public Last {
      if (count < 0) {
        throw new IllegalArgumentException("The count may not be negative: " + count);
      }
    }
  }

  record Time(Instant time) implements Position {
    public Time {
      if (time.isBefore(Instant.EPOCH)) {
        throw new IllegalArgumentException("The time may not be before 1970: " + time);
      }
    }
  }

  record Offsets(Map<Integer, Long> offsets) implements Position {
    public Offsets {
      offsets = Map.copyOf(offsets);
      if (offsets.values().stream().anyMatch(offset -> offset < 0)) {
        throw new IllegalArgumentException("An offset may not be negative: " + offsets);
      }
    }
  }
}
