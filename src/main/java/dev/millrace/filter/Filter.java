package dev.millrace.filter;

import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A compiled filter, for any thread. Two with the same source are equal. */
public final class Filter {
  public static final int MAX_LENGTH = 4096;

  public enum Result {
    MATCH,
    NO_MATCH,
    /** A field is missing, a type is wrong, or the record would cost too much. */
    CANNOT_EVALUATE
  }

  /** One source, or those that a record must pass in turn. */
  private final List<String> sources;

  private final Function<FilterInput, Result> program;

  private Filter(List<String> sources, Function<FilterInput, Result> program) {
    this.sources = sources;
    this.program = program;
  }

  /**
   * Call it on a worker thread: the first call loads CEL, which takes most of a second.
   *
   * @throws InvalidExpressionException if the source is wrong
   */
  public static Filter compile(String source) {
    if (source.length() > MAX_LENGTH) {
      throw new BrokerException(
          ErrorCode.MESSAGE_TOO_LARGE,
          "The filter has %d characters, and the limit is %d"
              .formatted(source.length(), MAX_LENGTH));
    }
    return new Filter(List.of(source), CelPrograms.compile(source));
  }

  public Result test(FilterInput input) {
    return program.apply(input);
  }

  /**
   * Both filters. The second never sees a record that this one keeps out, so it cannot probe it.
   */
  public Filter and(Filter second) {
    return new Filter(
        Stream.concat(sources.stream(), second.sources.stream()).toList(),
        input -> test(input) == Result.MATCH ? second.test(input) : Result.NO_MATCH);
  }

  /** Whether every record that passes has first passed a filter with this source. */
  public boolean beginsWith(String source) {
    return sources.get(0).equals(source);
  }

  public String source() {
    // The line break ends a comment.
    return sources.size() == 1 ? sources.get(0) : "(" + String.join("\n) && (", sources) + "\n)";
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Filter that && sources.equals(that.sources);
  }

  @Override
  public int hashCode() {
    return sources.hashCode();
  }
}
