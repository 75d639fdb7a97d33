package dev.millrace.filter.value;

import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import org.jspecify.annotations.Nullable;

/**
 * The one kind of number in expressions, so that 6, 6.0, 6e0 and 6u are the same. It is a fraction
 * of two decimals, and nothing is rounded before it is written. Fractions are not reduced, as
 * comparing by cross-multiplication is much cheaper than dividing.
 *
 * <p>Arithmetic throws {@link ArithmeticException} on a division by zero, and on a result of more
 * than {@link #MAX_DIGITS}.
 */
public final class ExactNumber implements Comparable<ExactNumber> {
  /** Counted as if written without an exponent. It bounds the cost of an operation. */
  public static final int MAX_DIGITS = 1000;

  /** Past this many zeros at either end, a number is written with an exponent. */
  private static final int MAX_PLAIN_ZEROS = 30;

  private static final int MAX_LONG_DIGITS = 18;

  /**
   * A payload's number that is too long to compute with. It can still be tested for equality, and a
   * map can pass it on.
   */
  public static final class Oversized {
    private final String written;
    private final @Nullable SignificantDigits value;

    private Oversized(String written, @Nullable SignificantDigits value) {
      this.written = written;
      this.value = value;
    }

    String written() {
      return written;
    }

    boolean isWhole() {
      return value == null ? !written.matches(".*[eE]-.*") : value.exponent() >= 0;
    }

    /** Whether {@link #equals} may be false although the two are the same number. */
    public boolean isIncomparableWith(Object other) {
      return other instanceof Oversized that
          ? (value == null || that.value == null) && !written.equals(that.written)
          : other instanceof ExactNumber number && number.denominator != null;
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Oversized that
          && (value == null ? written.equals(that.written) : value.equals(that.value));
    }

    @Override
    public int hashCode() {
      return value == null ? written.hashCode() : value.hashCode();
    }
  }

  private final BigDecimal numerator;

  /** Above zero. Null stands for 1. */
  private final @Nullable BigDecimal denominator;

  /** Set for a number that comes straight from a payload. */
  private final @Nullable String written;

  private ExactNumber(
      BigDecimal numerator, @Nullable BigDecimal denominator, @Nullable String written) {
    this.numerator = bounded(numerator);
    this.denominator = denominator == null ? null : bounded(denominator);
    this.written = written;
  }

  public static ExactNumber of(long whole) {
    return of(BigDecimal.valueOf(whole));
  }

  public static ExactNumber of(BigDecimal decimal) {
    return new ExactNumber(decimal, null, null);
  }

  /** Throws {@link NumberFormatException} if the text is not a decimal number. */
  public static ExactNumber parse(String text) {
    return of(decimalOf(text));
  }

  /**
   * A JSON number, which remembers its spelling: an {@code ExactNumber} or an {@link Oversized}.
   */
  static Object ofJson(String written) {
    try {
      BigDecimal usual = shortDecimalOf(written);
      return new ExactNumber(usual != null ? usual : decimalOf(written), null, written);
    } catch (ArithmeticException | NumberFormatException tooLong) {
      SignificantDigits value = SignificantDigits.ofJson(written);
      return value != null && value.fits(MAX_DIGITS)
          ? new ExactNumber(value.toDecimal(), null, written)
          : new Oversized(written, value);
    }
  }

  public ExactNumber plus(ExactNumber other) {
    return new ExactNumber(
        scaled(numerator, other.denominator).add(scaled(other.numerator, denominator)),
        commonDenominator(other),
        null);
  }

  public ExactNumber minus(ExactNumber other) {
    return plus(other.negated());
  }

  public ExactNumber negated() {
    return new ExactNumber(numerator.negate(), denominator, null);
  }

  public ExactNumber times(ExactNumber other) {
    return new ExactNumber(numerator.multiply(other.numerator), commonDenominator(other), null);
  }

  public ExactNumber dividedBy(ExactNumber other) {
    if (other.signum() == 0) {
      throw new ArithmeticException("it divides by zero");
    }
    BigDecimal above = scaled(numerator, other.denominator);
    BigDecimal below = scaled(other.numerator, denominator);
    return new ExactNumber(other.signum() < 0 ? above.negate() : above, below.abs(), null);
  }

  /** It has this number's sign, as in CEL, Java and JavaScript. */
  public ExactNumber remainder(ExactNumber other) {
    return minus(dividedBy(other).truncated().times(other));
  }

  /** The whole part: rounded towards zero. */
  public ExactNumber truncated() {
    return of(
        denominator == null
            ? numerator.setScale(0, RoundingMode.DOWN)
            : numerator.divide(denominator, 0, RoundingMode.DOWN));
  }

  public int signum() {
    return numerator.signum();
  }

  public boolean isWhole() {
    return compareTo(truncated()) == 0;
  }

  /** Exact if the digits end, and else rounded to 34 of them. */
  public BigDecimal toDecimal() {
    if (denominator == null) {
      return numerator;
    }
    try {
      return numerator.divide(denominator);
    } catch (ArithmeticException endless) {
      return numerator.divide(denominator, MathContext.DECIMAL128);
    }
  }

  /** As the payload had it, or else as {@link #toString}. */
  String toJson() {
    return written != null ? written : toString();
  }

  @Override
  public int compareTo(ExactNumber other) {
    return scaled(numerator, other.denominator).compareTo(scaled(other.numerator, denominator));
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof ExactNumber that && compareTo(that) == 0;
  }

  @Override
  public int hashCode() {
    // Correct rounding depends on the value alone.
    BigDecimal rounded =
        denominator == null
            ? numerator.round(MathContext.DECIMAL128)
            : numerator.divide(denominator, MathContext.DECIMAL128);
    return rounded.stripTrailingZeros().hashCode();
  }

  /** The same text for equal numbers, with no needless zeros. It is valid JSON. */
  @Override
  public String toString() {
    BigDecimal shortest = toDecimal().stripTrailingZeros();
    int zeros = Math.max(-shortest.scale(), shortest.scale() - shortest.precision());
    return zeros > MAX_PLAIN_ZEROS ? shortest.toString() : shortest.toPlainString();
  }

  private @Nullable BigDecimal commonDenominator(ExactNumber other) {
    return denominator == null ? other.denominator : scaled(denominator, other.denominator);
  }

  private static BigDecimal scaled(BigDecimal number, @Nullable BigDecimal factor) {
    return factor == null ? number : number.multiply(factor);
  }

  /** Null unless the JSON number has no exponent and fits a long, as nearly all do. */
  private static @Nullable BigDecimal shortDecimalOf(String json) {
    if (json.length() > MAX_LONG_DIGITS) {
      return null;
    }
    boolean isNegative = json.charAt(0) == '-';
    long digits = 0;
    int scale = 0;
    for (int at = isNegative ? 1 : 0; at < json.length(); at++) {
      char next = json.charAt(at);
      if (next == '.') {
        scale = json.length() - at - 1;
      } else if (next > '9') {
        return null;
      } else {
        digits = digits * 10 + (next - '0');
      }
    }
    return BigDecimal.valueOf(isNegative ? -digits : digits, scale);
  }

  private static BigDecimal decimalOf(String text) {
    // Checked first, since parsing takes quadratic time. The margin is for signs and an exponent.
    if (text.length() > MAX_DIGITS + 16) {
      throw tooLong();
    }
    return new BigDecimal(text);
  }

  private static BigDecimal bounded(BigDecimal number) {
    long scale = number.scale();
    if (Math.max(number.precision() - Math.min(scale, 0), scale) > MAX_DIGITS) {
      throw tooLong();
    }
    return number;
  }

  private static ArithmeticException tooLong() {
    return new ArithmeticException("a number has more than " + MAX_DIGITS + " digits");
  }
}
