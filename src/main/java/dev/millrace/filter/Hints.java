package dev.millrace.filter;

import dev.millrace.filter.value.Type;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** What to tell the author of an expression that parses, but has a wrong name or type. */
final class Hints {
  static final String MATCHES = "write x.matches(\"pattern\") for a regular expression";

  private static final String VARIABLES =
      "The names are key, value, headers, deleted, timestamp, partition and offset";

  private Hints() {}

  static String unknownName(String name) {
    String lower = name.toLowerCase(Locale.ROOT);
    String meant =
        switch (lower) {
          case "true",
              "false",
              "null",
              "key",
              "value",
              "headers",
              "deleted",
              "timestamp",
              "partition",
              "offset" ->
              lower;
          case "none", "nil" -> "null";
          case "undefined" -> "!has(value.a)";
          case "header" -> "headers";
          case "record", "message", "msg", "event", "payload", "data", "body", "row", "this" ->
              "value";
          default -> null;
        };
    return "there is no "
        + name
        + (meant != null
            ? "; write " + meant
            : "; write value.%s for a field, or \"%s\" for text".formatted(name, name))
        + ". "
        + VARIABLES;
  }

  static String unknownFunction(String name) {
    String advice =
        switch (name.toLowerCase(Locale.ROOT).replace("_", "")) {
          case "includes", "contains", "indexof", "include" ->
              "write \"a\" in x for a list, or x.contains(\"a\") for a string";
          case "startswith", "beginswith", "hasprefix" -> "write x.startsWith(\"a\")";
          case "endswith", "hassuffix" -> "write x.endsWith(\"a\")";
          case "length", "len", "count", "isempty", "size" -> "write size(x)";
          case "test", "match", "matches", "search", "regex", "like" -> MATCHES;
          case "tolowercase",
              "touppercase",
              "lower",
              "upper",
              "lowerascii",
              "upperascii",
              "equalsignorecase" ->
              "write x.matches(\"(?i)^a$\") to ignore case";
          case "all", "exists", "existsone", "map", "filter", "some", "every", "any", "find" ->
              "there are no loops over lists; \"a\" in x tests for an item";
          case "has", "hasownproperty", "containskey", "isdefined" ->
              "write has(value.a), or \"a\" in value";
          case "get" -> "write x[\"a\"]";
          case "equals" -> "write x == y";
          case "not" -> "write !(x)";
          case "int", "parseint", "floor", "trunc", "round" -> "int(x) gives a number's whole part";
          case "double", "number", "float", "parsefloat" -> "write double(x)";
          case "string", "str", "tostring" -> "write string(x)";
          case "abs" -> "write (x < 0 ? -x : x)";
          case "now", "date" -> "there is no clock; compare timestamp with milliseconds since 1970";
          default ->
              "there are has, size, type, int, double, string, bytes, bool, timestamp and duration, and on a string"
                  + " contains, startsWith, endsWith and matches";
        };
    return "there is no function " + name + " here; " + advice;
  }

  /** {@code name} is as in CEL's syntax tree. */
  static String cannotTake(String name, Type first, @Nullable Type second) {
    return name.replace("_", "").replace("@", "")
        + " cannot take "
        + first.description()
        + (second == null ? "" : " and " + second.description());
  }

  /** What to add to {@link #cannotTake} when the types are known without a record. */
  static String forTypes(String name, Type first, @Nullable Type second) {
    if (name.equals("@in") && second != Type.LIST) {
      return "; write x in [a, b] for a list, or x.contains(\"a\") for a string";
    } else if (name.equals("contains") && first == Type.LIST) {
      return "; write \"a\" in x";
    } else if (first == Type.BOOL && (name.contains("<") || name.contains(">"))) {
      return "; write a < x && x < b for a range";
    } else if (first == Type.TIMESTAMP || second == Type.TIMESTAMP || name.startsWith("get")) {
      return "; timestamp(timestamp / 1000) gives the record's time";
    } else if (second != null && (first == Type.STRING || second == Type.STRING)) {
      return "; numbers go without quotes, and string(x) and double(x) convert";
    }
    return "";
  }
}
