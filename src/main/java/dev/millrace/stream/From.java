package dev.millrace.stream;

import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Where a reader wants to start. */
public sealed interface From {
  record Latest() implements From {}

  record Earliest() implements From {}

  /** The first record at or after the time. */
  record Time(long epochMs) implements From {}

  /** So many offsets before each partition's end. */
  record Last(long count) implements From {}

  /** A partition that is left out starts at its earliest. */
  record Offsets(Map<Integer, Long> offsets, @Nullable UUID topicId) implements From {}

  /**
   * Each key's newest record unless it is a tombstone, leaving out those before the given offsets.
   */
  record Snapshot(Offsets since) implements From {
    public static Snapshot whole() {
      return new Snapshot(new Offsets(Map.of(), null));
    }
  }
}
