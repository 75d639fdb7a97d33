package dev.millrace.metadata.settings;

import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;

/** Which values a topic setting accepts, and how an error describes them. */
public record SettingValidator(Type type, String expected, Predicate<String> accepts) {
  public enum Type {
    BOOLEAN,
    STRING,
    INT,
    LONG,
    DOUBLE,
    LIST
  }

  static SettingValidator flag() {
    return new SettingValidator(
        Type.BOOLEAN,
        "true or false",
        text -> text.equalsIgnoreCase("true") || text.equalsIgnoreCase("false"));
  }

  static SettingValidator onlyFalse(String reason) {
    return new SettingValidator(Type.BOOLEAN, "false: " + reason, "false"::equalsIgnoreCase);
  }

  static SettingValidator oneOf(String... choices) {
    return new SettingValidator(
        Type.STRING, "one of " + String.join(", ", choices), List.of(choices)::contains);
  }

  static SettingValidator intFrom(int min) {
    return intBetween(min, Integer.MAX_VALUE);
  }

  static SettingValidator intBetween(int min, int max) {
    String expected = "a whole number from " + min + " to " + max;
    return new SettingValidator(Type.INT, expected, text -> isBetween(text, min, max));
  }

  static SettingValidator longFrom(long min) {
    String expected = "a whole number" + (min > Long.MIN_VALUE ? " from " + min + " up" : "");
    return new SettingValidator(Type.LONG, expected, text -> isBetween(text, min, Long.MAX_VALUE));
  }

  static SettingValidator fraction() {
    return new SettingValidator(Type.DOUBLE, "a number from 0 to 1", SettingValidator::isFraction);
  }

  static SettingValidator listOf(String expected, String itemPattern) {
    return new SettingValidator(
        Type.LIST, expected, text -> items(text).stream().allMatch(i -> i.matches(itemPattern)));
  }

  static List<String> items(String list) {
    return list.isBlank()
        ? List.of()
        : Arrays.stream(list.split(",", -1)).map(String::strip).toList();
  }

  private static boolean isBetween(String text, long min, long max) {
    try {
      long value = Long.parseLong(text);
      return value >= min && value <= max;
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
