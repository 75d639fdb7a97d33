package dev.millrace.log.recovery;

import java.nio.file.Path;
import java.util.OptionalLong;

/**
 * A range of a file that an inspection could not read.
 *
 * @param offset the first offset that the range should hold
 * @param nextOffset where reading can resume, if that is known
 */
public record UnreadableRange(
    Kind kind, Path file, long position, long offset, OptionalLong nextOffset, String cause) {
  /** For a range of the write-ahead log, which belongs to no one partition. */
  public static final long NO_OFFSET = -1;

  public enum Kind {
    /** Bytes that were stored are wrong or gone. */
    DAMAGE,
    /** Bytes that were never known to be flushed. The next start restores or truncates them. */
    TORN_TAIL
  }
}
