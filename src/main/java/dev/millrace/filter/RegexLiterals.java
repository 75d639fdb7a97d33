package dev.millrace.filter;

import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;
import dev.millrace.json.JsonValue;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Matcher;

/**
 * An expression's regular expressions. They must be literals, so that they are compiled only once.
 */
final class RegexLiterals {
  private static final int MAX_PROGRAM_SIZE = 2000;
  private static final double MAX_EXPANDED_LENGTH = 200_000;
  private static final String TOO_COMPLEX =
      "its regular expressions are too complex; use smaller counts";

  /** Group 1 is there if the count may apply to more than one character or class. */
  private static final java.util.regex.Pattern COUNT =
      java.util.regex.Pattern.compile("([)E])?\\{(?:\\d+,)?(\\d+),?}");

  private final Map<String, Pattern> compiled = new HashMap<>();

  /** {@code refusal} makes the exception to throw, given the problem. */
  Pattern compile(String source, Function<String, InvalidExpressionException> refusal) {
    if (maxExpandedLength(source) > MAX_EXPANDED_LENGTH) {
      throw refusal.apply(TOO_COMPLEX);
    }
    Pattern pattern;
    try {
      pattern = compiled.computeIfAbsent(source, Pattern::compile);
    } catch (PatternSyntaxException e) {
      throw refusal.apply(
          "it has a wrong regular expression: "
              + e.getDescription()
              + " in "
              + JsonValue.quote(e.getPattern()));
    }
    if (compiled.values().stream().mapToInt(Pattern::programSize).sum() > MAX_PROGRAM_SIZE) {
      throw refusal.apply(TOO_COMPLEX);
    }
    return pattern;
  }

  /** RE2/J writes counted repeats out in full, so nested ones must be caught before it starts. */
  private static double maxExpandedLength(String source) {
    double ofGroups = 1;
    double ofAtoms = 0;
    for (Matcher count = COUNT.matcher(source); count.find(); ) {
      double times = Math.max(1, Double.parseDouble(count.group(2)));
      if (count.group(1) == null) {
        ofAtoms += times;
      } else {
        ofGroups *= times;
      }
    }
    return (source.length() + ofAtoms) * ofGroups;
  }
}
