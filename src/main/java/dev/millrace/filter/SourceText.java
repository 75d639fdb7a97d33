package dev.millrace.filter;

import dev.millrace.filter.value.ExactNumber;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * An expression's text, split into tokens so that numbers are read exactly and errors explained.
 */
final class SourceText {
  enum Kind {
    COMMENT,
    STRING,
    NUMBER,
    WORD,
    SYMBOL
  }

  /** {@code at} counts code points, as CEL's positions do. */
  record Token(Kind kind, String text, int at) {}

  /** A string's body and quotes, for {@code Q} as the quote and {@code E} as its escapes. */
  private static final String QUOTED = "QQQ(?:E(?!QQQ)[\\s\\S])*+QQQ|Q(?:E[^Q\\n])*+Q";

  /** One group for each {@link Kind}, in order. */
  private static final Pattern TOKEN =
      Pattern.compile(
          "(//[^\\n]*)"
              + "|((?i:r|br|rb)(?:"
              + quoted("")
              + ")|[bB]?(?:"
              + quoted("\\\\[\\s\\S]|")
              + "))"
              + "|(0[xX]\\p{XDigit}+[uU]?|\\d+[uU]|(?:\\d*\\.\\d+|\\d+)(?:[eE][-+]?\\d+)?)"
              + "|([A-Za-z_]\\w*|`[^`\\n]*`)"
              + "|([=!]==|[=!<>]=|=[<>~]|<>|&&|\\|\\||\\?[.?](?!\\d)|\\*\\*|\\S)");

  private final String what;
  private final String text;
  private final List<Token> tokens = new ArrayList<>();
  private final NavigableMap<Integer, String> numbers = new TreeMap<>();
  private final StringBuilder forParser;

  /** {@code what} is "filter" or "map". */
  SourceText(String what, String text) {
    this.what = what;
    this.text = text;
    forParser = new StringBuilder(text);
    for (Matcher found = TOKEN.matcher(text); found.find(); ) {
      int group = 1;
      while (found.start(group) < 0) {
        group++;
      }
      var token =
          new Token(Kind.values()[group - 1], found.group(), text.codePointCount(0, found.start()));
      if (token.kind() == Kind.NUMBER) {
        numbers.put(token.at(), token.text());
        String placeholder = token.text().startsWith(".") ? ".1" : "1";
        forParser.replace(
            found.start(),
            found.end(),
            placeholder + " ".repeat(token.text().length() - placeholder.length()));
      }
      if (token.kind() != Kind.COMMENT) {
        tokens.add(token);
      }
    }
  }

  List<Token> tokens() {
    return tokens;
  }

  /**
   * The text with a placeholder of the same width for each number. CEL's parser would round
   * decimals, and refuse whole numbers from 2^63 on.
   */
  String forParser() {
    return forParser.toString();
  }

  /** The number whose placeholder is at this position, without its sign. */
  ExactNumber numberAt(int position) {
    String digits =
        numbers.ceilingEntry(position).getValue().toLowerCase(Locale.ROOT).replace("u", "");
    try {
      return digits.startsWith("0x")
          ? ExactNumber.of(new BigDecimal(new BigInteger(digits.substring(2), 16)))
          : ExactNumber.parse(digits);
    } catch (ArithmeticException | NumberFormatException tooLong) {
      throw error(position, "a number can have " + ExactNumber.MAX_DIGITS + " digits at most");
    }
  }

  /** The character before this position, or a space. */
  int charBefore(int position) {
    return position == 0 ? ' ' : text.codePointBefore(text.offsetByCodePoints(0, position));
  }

  int positionOf(int line, int column) {
    int lineStart = 0;
    for (int passed = 1; passed < line; passed++) {
      lineStart = text.indexOf('\n', lineStart) + 1;
    }
    return text.codePointCount(0, lineStart) + Math.max(column, 0);
  }

  InvalidExpressionException error(int position, String problem) {
    int end = text.offsetByCodePoints(0, Math.min(position, text.codePointCount(0, text.length())));
    long line = 1 + text.substring(0, end).chars().filter(each -> each == '\n').count();
    int column = 1 + text.codePointCount(text.lastIndexOf('\n', end - 1) + 1, end);
    return new InvalidExpressionException(
        "The %s is wrong%s at column %d: %s"
            .formatted(what, line > 1 ? " on line " + line : "", column, problem));
  }

  private static String quoted(String escapes) {
    String either = QUOTED.replace("Q", "\"") + "|" + QUOTED.replace("Q", "'");
    return either.replace("E", escapes);
  }
}
