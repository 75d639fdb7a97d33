package dev.millrace.pipe.runtime;

import java.util.List;

/**
 * Where a source reads next: Kafka Connect's source offset.
 *
 * @param offset for a table, how many rows were read
 * @param cursor for a table, the last row's id and any timestamp; else empty
 */
public record SourcePosition(long offset, List<String> cursor) {
  /** Of a pipe that has not begun. */
  public static final SourcePosition NONE = at(-1);

  public static SourcePosition at(long offset) {
    return new SourcePosition(offset, List.of());
  }
}
