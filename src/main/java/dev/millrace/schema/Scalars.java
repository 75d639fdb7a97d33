package dev.millrace.schema;

import dev.millrace.json.JsonValue;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Set;

/** Reads the numbers that users give for a schema's fields. None is changed to make it fit. */
public final class Scalars {
  private static final int MAX_DIGITS = 2000;
  private static final Set<String> NOT_FINITE = Set.of("NaN", "Infinity", "-Infinity");

  private Scalars() {}

  /** A number, or a string of one: JavaScript has no other way to give every digit. */
  public static BigDecimal decimal(JsonValue value) {
    if ((value.isNumber() || value.isString()) && value.scalarText().length() <= MAX_DIGITS) {
      try {
        var number = new BigDecimal(value.scalarText());
        if (Math.abs((long) number.scale()) <= MAX_DIGITS) {
          return number;
        }
      } catch (NumberFormatException wrong) {
        // Refused below.
      }
    }
    throw value.refuse("must be a number");
  }

  public static BigInteger integer(JsonValue value, BigInteger min, BigInteger max) {
    BigDecimal number = decimal(value);
    BigInteger whole = number.toBigInteger();
    if (number.compareTo(new BigDecimal(whole)) != 0
        || whole.compareTo(min) < 0
        || whole.compareTo(max) > 0) {
      throw value.refuse("must be a whole number from " + min + " to " + max);
    }
    return whole;
  }

  public static long integer(JsonValue value, long min, long max) {
    return integer(value, BigInteger.valueOf(min), BigInteger.valueOf(max)).longValue();
  }

  /** The nearest double, as for any reader of JSON. */
  public static double toDouble(JsonValue value) {
    if (value.isString() && NOT_FINITE.contains(value.string())) {
      return Double.parseDouble(value.string());
    }
    // From the text, which keeps the sign of a zero.
    BigDecimal exact = decimal(value);
    double number = Double.parseDouble(value.scalarText());
    if (Double.isInfinite(number) || (number == 0 && exact.signum() != 0)) {
      throw value.refuse("is out of a double's range");
    }
    return number;
  }

  public static float toFloat(JsonValue value) {
    double wide = toDouble(value);
    float number = Float.parseFloat(value.scalarText());
    if (Double.isFinite(wide) && (Float.isInfinite(number) || (number == 0 && wide != 0))) {
      throw value.refuse("is out of a float's range");
    }
    return number;
  }
}
