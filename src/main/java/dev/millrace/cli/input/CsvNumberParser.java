package dev.millrace.cli.input;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Converts a table's numbers to JSON numbers, keeping every digit. It does not guess what 1,234
 * means.
 */
final class CsvNumberParser {
  private static final Pattern WITH_POINT = pattern("\\.", ",");
  private static final Pattern WITH_COMMA = pattern(",", "\\.");
  private static final int MAX_GROUPS = 50;

  private final @Nullable Character givenMark;
  private boolean sawPoint;
  private boolean sawComma;

  CsvNumberParser(@Nullable Character givenMark) {
    this.givenMark = givenMark;
  }

  static boolean looksNumeric(String cell) {
    return normalize(cell, WITH_POINT) != null || normalize(cell, WITH_COMMA) != null;
  }

  /** Records the cell's decimal mark, if it is unambiguous. */
  void learnFrom(String cell) {
    learn(normalize(cell, WITH_POINT), normalize(cell, WITH_COMMA));
  }

  /**
   * @throws IllegalArgumentException with the rest of a sentence about the cell
   */
  String toJson(String cell) {
    String byPoint = normalize(cell, WITH_POINT);
    String byComma = normalize(cell, WITH_COMMA);
    learn(byPoint, byComma);
    if (givenMark == null && byPoint != null && byComma != null && !byPoint.equals(byComma)) {
      boolean hasComma = cell.contains(",");
      if (hasComma ? !sawComma || sawPoint : sawComma) {
        throw new IllegalArgumentException(
            "can be %s or %s; name the decimal mark with --decimal . or --decimal ,"
                .formatted(byPoint, byComma));
      }
      return hasComma ? byComma : byPoint;
    }
    boolean takesComma = givenMark == null ? byPoint == null : givenMark == ',';
    String number = takesComma ? byComma : byPoint;
    if (number == null) {
      throw new IllegalArgumentException(
          "is not a number" + (givenMark == null ? "" : " with --decimal " + givenMark));
    }
    return number;
  }

  private void learn(@Nullable String byPoint, @Nullable String byComma) {
    sawPoint |= byPoint != null && byComma == null;
    sawComma |= byComma != null && byPoint == null;
  }

  private static @Nullable String normalize(String cell, Pattern form) {
    Matcher parts = form.matcher(cell.strip());
    if (!parts.matches()) {
      return null;
    }
    var json = new StringBuilder(parts.group("minus") == null ? "" : "-");
    int start = json.length();
    for (char next : parts.group("whole").toCharArray()) {
      if (Character.isDigit(next) && (next != '0' || json.length() > start)) {
        json.append(next);
      }
    }
    json.append(json.length() == start ? "0" : "");
    String fraction = parts.group("fraction");
    String exponent = parts.group("exponent");
    json.append(fraction == null || fraction.isEmpty() ? "" : "." + fraction);
    return json.append(exponent == null ? "" : exponent).toString();
  }

  private static Pattern pattern(String mark, String group) {
    String grouped =
        "[1-9]\\d{0,2}(?:[%s '’\u00A0\u202F]\\d{3}){1,%d}".formatted(group, MAX_GROUPS);
    return Pattern.compile(
        "(?:\\+|(?<minus>[-−]))?(?=%2$s?\\d)(?<whole>%1$s|\\d*)(?:%2$s(?<fraction>\\d*))?(?<exponent>[eE][-+]?\\d+)?"
            .formatted(grouped, mark));
  }
}
