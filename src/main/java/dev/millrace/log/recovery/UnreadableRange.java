package dev.millrace.log.recovery;

import java.nio.file.Path;
import java.util.OptionalLong;

/**
 * A stretch of a file that an {@link LogInspector} could not read.
 *
 * @param offset the first that the stretch would hold
 * @param nextOffset where reading can go on, if that is known
 */
public record UnreadableRange(
    Kind kind, Path file, long position, long offset, OptionalLong nextOffset, String cause) {
  public enum Kind {
    /** Bytes that were stored are wrong or gone. */
    DAMAGE,
    /** Bytes that were never known to be flushed. The next start cuts them. */
    TORN_TAIL
  }
}
