package dev.millrace.stream.seek;

import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Where a subscriber wants to start: the {@code from} of the web API. */
public sealed interface StartPosition {
  record Latest() implements StartPosition {}

  record Earliest() implements StartPosition {}

  /** The first record at or after the time. */
  record Time(long epochMs) implements StartPosition {}

  /** {@code count} records before each partition's end. */
  record Last(long count) implements StartPosition {}

  /** A partition that is left out starts at its earliest. */
  record Offsets(Map<Integer, Long> offsets, @Nullable UUID topicId) implements StartPosition {}

  /** A new view: each key's newest record unless it is a tombstone, and then what changes. */
  record Snapshot() implements StartPosition {}

  /** Resumes a view. A partition that is left out has not been read at all. */
  record View(Offsets at, ViewToken token) implements StartPosition {}
}
