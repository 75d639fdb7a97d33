package dev.millrace.pipe.run;

import java.util.List;

/**
 * Where reading goes on.
 *
 * @param offset for a table, how many rows were read
 * @param cursor for a table, the last row's id and any timestamp; else empty
 */
public record Position(long offset, List<String> cursor) {
  /** Of a pipe that has not begun. */
  public static final Position NONE = at(-1);

  public static Position at(long offset) {
    return new Position(offset, List.of());
  }
}
