package dev.millrace.filter.value;

import com.google.common.base.CharMatcher;
import java.math.BigDecimal;
import java.math.BigInteger;
import org.jspecify.annotations.Nullable;

/**
 * A decimal number in a form that is the same for all its spellings, and is found in linear time.
 *
 * @param digits with no zero at either end. Empty for zero.
 * @param exponent the power of ten of the last digit
 */
record SignificantDigits(boolean isNegative, String digits, long exponent) {
  private static final CharMatcher ZERO = CharMatcher.is('0');
  private static final int MAX_EXPONENT_DIGITS = 18;

  /** Null if the number's exponent does not fit a long. */
  static @Nullable SignificantDigits ofJson(String number) {
    boolean isNegative = number.charAt(0) == '-';
    int e = CharMatcher.anyOf("eE").indexIn(number);
    String mantissa = number.substring(isNegative ? 1 : 0, e < 0 ? number.length() : e);
    String padded = ZERO.trimLeadingFrom(mantissa.replace(".", ""));
    String digits = ZERO.trimTrailingFrom(padded);
    if (digits.isEmpty()) {
      return new SignificantDigits(false, "", 0);
    }
    String power = e < 0 ? "" : CharMatcher.anyOf("+-0").trimLeadingFrom(number.substring(e + 1));
    if (power.length() > MAX_EXPONENT_DIGITS) {
      return null;
    }
    long written =
        power.isEmpty() ? 0 : Long.parseLong(power) * (number.charAt(e + 1) == '-' ? -1 : 1);
    int point = mantissa.indexOf('.');
    int decimals = point < 0 ? 0 : mantissa.length() - point - 1;
    return new SignificantDigits(
        isNegative, digits, written - decimals + padded.length() - digits.length());
  }

  /** Whether, written without an exponent, it has no more digits than this. */
  boolean fits(int maxDigits) {
    return Math.max(digits.length() + Math.max(exponent, 0), -exponent) <= maxDigits;
  }

  /** Only for one that {@link #fits} a modest limit. */
  BigDecimal toDecimal() {
    var size = new BigDecimal(new BigInteger("0" + digits), (int) -exponent);
    return isNegative ? size.negate() : size;
  }
}
