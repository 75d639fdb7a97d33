package dev.millrace.filter.function;

import static dev.millrace.filter.function.Overload.unary;
import static dev.millrace.filter.value.Type.BOOL;
import static dev.millrace.filter.value.Type.BYTES;
import static dev.millrace.filter.value.Type.DURATION;
import static dev.millrace.filter.value.Type.NUMBER;
import static dev.millrace.filter.value.Type.STRING;
import static dev.millrace.filter.value.Type.TIMESTAMP;

import dev.cel.common.values.CelByteString;
import dev.millrace.filter.value.ExactNumber;
import dev.millrace.filter.value.Failure;
import dev.millrace.filter.value.RecordValues;
import dev.millrace.filter.value.Type;
import dev.millrace.json.JsonValue;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Pattern;

/** The functions that are named after the type that they give, such as {@code int(x)}. */
final class Conversions {
  /** Checked before parsing, whose exception would take longer than all the rest of a filter. */
  private static final Pattern DECIMAL =
      Pattern.compile("\\s*+[-+]?(?:\\d++\\.?\\d*+|\\.\\d++)(?:[eE][-+]?\\d{1,9})?\\s*+");

  private Conversions() {}

  /** Empty if there is no such function. */
  static List<Overload> to(String type) {
    return switch (type) {
      case "double" -> toNumber(number -> number);
      case "uint" ->
          toNumber(
              number ->
                  number.signum() < 0
                      ? Failure.of("uint takes no negative number")
                      : number.truncated());
      case "int" -> {
        var overloads = new ArrayList<>(toNumber(ExactNumber::truncated));
        overloads.add(
            unary(TIMESTAMP, NUMBER, (Instant time) -> ExactNumber.of(time.getEpochSecond())));
        yield overloads;
      }
      case "string" ->
          List.of(
              same(STRING),
              unary(NUMBER, STRING, Object::toString),
              unary(BOOL, STRING, Object::toString),
              unary(TIMESTAMP, STRING, Object::toString),
              unary(DURATION, STRING, TimeFunctions::format),
              unary(BYTES, STRING, Conversions::decode));
      case "bytes" -> List.of(same(BYTES), unary(STRING, BYTES, CelByteString::copyFromUtf8));
      case "bool" -> List.of(same(BOOL), unary(STRING, BOOL, Conversions::parseBool));
      case "timestamp" ->
          List.of(
              same(TIMESTAMP),
              unary(STRING, TIMESTAMP, TimeFunctions::parseTime),
              unary(NUMBER, TIMESTAMP, TimeFunctions::ofEpochSeconds));
      case "duration" ->
          List.of(same(DURATION), unary(STRING, DURATION, TimeFunctions::parseDuration));
      default -> List.of();
    };
  }

  /** A value from a record, short enough for a message. */
  static String shown(Object value) {
    return value instanceof String || value instanceof ExactNumber
        ? JsonValue.quote(value.toString())
        : "for " + Type.of(value).description();
  }

  private static Overload same(Type type) {
    return unary(type, type, value -> value);
  }

  private static List<Overload> toNumber(Function<ExactNumber, Object> convert) {
    return List.of(
        unary(NUMBER, NUMBER, convert),
        unary(
            STRING,
            NUMBER,
            (String text) ->
                DECIMAL.matcher(text).matches()
                    ? convert.apply(ExactNumber.parse(text.strip()))
                    : Failure.of(shown(text) + " is not a number")));
  }

  private static Object decode(CelByteString bytes) {
    return RecordValues.ofBytes(bytes.toByteArray()) instanceof String text
        ? text
        : Failure.of("the bytes are not UTF-8");
  }

  private static Object parseBool(String text) {
    return switch (text) {
      case "true", "True", "TRUE", "t", "1" -> true;
      case "false", "False", "FALSE", "f", "0" -> false;
      default -> Failure.of(shown(text) + " is neither true nor false");
    };
  }
}
