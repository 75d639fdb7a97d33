package dev.millrace.group.consumer;

import static java.util.Objects.requireNonNullElse;

import com.google.re2j.Matcher;
import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import java.util.function.Predicate;

/** A subscription's regular expression, in RE2's syntax, which matches in linear time. */
public final class TopicPattern {
  private static final int MAX_LENGTH = 16_384;
  private static final int MAX_GROUPS = 500;
  private static final double MAX_SIZE = 100_000;
  private static final Pattern REPEAT = Pattern.compile("\\{(\\d{1,9})(?:,(\\d{1,9})?)?\\}");

  /** After one of these, a repeat may apply to more than one character. */
  private static final String ENDS_OF_COMPOUNDS = ")}?*+E";

  private TopicPattern() {}

  /** Returns a test for whole names. Rejects a pattern that is invalid or too costly. */
  public static Predicate<String> compile(String pattern) {
    if (pattern.length() > MAX_LENGTH
        || pattern.chars().filter(each -> each == '(').count() > MAX_GROUPS
        || maxCompiledSize(pattern) > MAX_SIZE) {
      throw invalid("The pattern is too long, or has too many groups or repeats");
    }
    try {
      Pattern compiled = Pattern.compile(pattern);
      return compiled::matches;
    } catch (PatternSyntaxException wrong) {
      throw invalid("The pattern is no regular expression: " + wrong.getMessage());
    }
  }

  /** Compiling copies what is repeated, so {@code ((a{999}){999}){999}} would fill the heap. */
  private static double maxCompiledSize(String pattern) {
    double size = pattern.length();
    double copies = 1;
    for (Matcher repeat = REPEAT.matcher(pattern); repeat.find(); ) {
      int count = Integer.parseInt(requireNonNullElse(repeat.group(2), repeat.group(1)));
      if (repeat.start() > 0
          && ENDS_OF_COMPOUNDS.indexOf(pattern.charAt(repeat.start() - 1)) >= 0) {
        copies *= Math.max(count, 1);
      } else {
        size += count;
      }
    }
    return size * copies;
  }

  private static BrokerException invalid(String message) {
    return new BrokerException(ErrorCode.INVALID_REGULAR_EXPRESSION, message);
  }
}
