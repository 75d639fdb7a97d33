package dev.millrace.metadata;

import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;

/** Which values a topic setting takes, and how to say so. */
public record ValueRule(Type type, String expected, Predicate<String> accepts) {
  public enum Type {
    BOOLEAN,
    STRING,
    INT,
    LONG,
    DOUBLE,
    LIST
  }

  static ValueRule flag() {
    return new ValueRule(
        Type.BOOLEAN,
        "true or false",
        text -> text.equalsIgnoreCase("true") || text.equalsIgnoreCase("false"));
  }

  static ValueRule onlyFalse(String reason) {
    return new ValueRule(Type.BOOLEAN, "false: " + reason, "false"::equalsIgnoreCase);
  }

  static ValueRule oneOf(String... choices) {
    return new ValueRule(
        Type.STRING, "one of " + String.join(", ", choices), List.of(choices)::contains);
  }

  static ValueRule intFrom(int least) {
    return intBetween(least, Integer.MAX_VALUE);
  }

  static ValueRule intBetween(int least, int most) {
    String expected = "a whole number from " + least + " to " + most;
    return new ValueRule(Type.INT, expected, text -> isBetween(text, least, most));
  }

  static ValueRule longFrom(long least) {
    String expected = "a whole number" + (least > Long.MIN_VALUE ? " from " + least + " up" : "");
    return new ValueRule(Type.LONG, expected, text -> isBetween(text, least, Long.MAX_VALUE));
  }

  static ValueRule fraction() {
    return new ValueRule(Type.DOUBLE, "a number from 0 to 1", ValueRule::isFraction);
  }

  static ValueRule listOf(String expected, String itemPattern) {
    return new ValueRule(
        Type.LIST, expected, text -> items(text).stream().allMatch(i -> i.matches(itemPattern)));
  }

  static List<String> items(String list) {
    return list.isBlank()
        ? List.of()
        : Arrays.stream(list.split(",", -1)).map(String::strip).toList();
  }

  private static boolean isBetween(String text, long least, long most) {
    try {
      long value = Long.parseLong(text);
      return value >= least && value <= most;
    } catch (NumberFormatException e) {
      return false;
    }
  }

  private static boolean isFraction(String text) {
    try {
      double value = Double.parseDouble(text);
      return value >= 0 && value <= 1;
    } catch (NumberFormatException e) {
      return false;
    }
  }
}
