package dev.millrace.filter;

import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A compiled filter, for any thread. Two with the same source are equal. */
public final class Filter {
  public static final int MAX_LENGTH = 4096;

  public enum Verdict {
    MATCH,
    NO_MATCH,
    /** A field is missing, a type is wrong, or the record would cost too much. */
    CANNOT_EVALUATE
  }

  private final String source;
  private final Function<Subject, Verdict> program;

  private Filter(String source, Function<Subject, Verdict> program) {
    this.source = source;
    this.program = program;
  }

  /**
   * Work for a worker: the first call loads CEL, which takes most of a second.
   *
   * @throws BadFilter if the source is wrong
   */
  public static Filter compile(String source) {
    if (source.length() > MAX_LENGTH) {
      throw new Refusal(
          ErrorCode.MESSAGE_TOO_LARGE,
          "The filter has %d characters, and the limit is %d"
              .formatted(source.length(), MAX_LENGTH));
    }
    return new Filter(source, CelPrograms.compile(source));
  }

  public Verdict test(Subject subject) {
    return program.apply(subject);
  }

  public String source() {
    return source;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Filter that && source.equals(that.source);
  }

  @Override
  public int hashCode() {
    return source.hashCode();
  }
}
