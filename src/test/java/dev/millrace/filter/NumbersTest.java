package dev.millrace.filter;

import static dev.millrace.filter.TestRecords.anyOf;
import static dev.millrace.filter.TestRecords.map;
import static dev.millrace.filter.TestRecords.withValue;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * A number means the same however it is written. The oracle is fractions of {@link BigInteger}s.
 */
class NumbersTest {
  private static final BigInteger TWO_TO_64 = BigInteger.ONE.shiftLeft(64);

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '`',
      textBlock =
          """
          N * 2 > 10 && N * 1.5 == 9 && N / 4 == 1.5 ; true
          N + 1                                      ; 7
          N * 1.50                                   ; 9
          N / 4                                      ; 1.5
          N / 9                                      ; 0.6666666666666666666666666666666667
          N / 9 * 9                                  ; 6
          N % 4                                      ; 2
          -N % 2.5                                   ; -1
          -N                                         ; -6
          N * 1e40                                   ; 6E+40
          [int(N), uint(N), int(N / 4), int(-N / 4)] ; [6,6,1,-1]
          string(N) + string(double(N))              ; 66
          type(N) == int && type(N / 4) == double    ; true
          N in [5, 6] && N in [6.0] && 6u in [N]     ; true
          [0, 1, 2, 3, 4, 5, "six"][N]               ; six
          {6: "a"}[N] + {6.0: "b"}[N] + {N: "c"}[6u] ; abc
          N in {12 / 2: 0} && [N] == [6.00]          ; true
          {N: 1}                                     ; {"6":1}
          string(timestamp(N))                       ; 1970-01-01T00:00:06Z
          timestamp(N / 4).getMilliseconds()         ; 500
          N / 0                                      ;
          N % 0.0                                    ;
          [1][N / 4]                                 ;
          {N: 1, 6: 2}                               ;
          N * 1e999 * 10                             ;
          """)
  void everySpellingGivesTheSame(String expression, String expected) {
    for (String literal : List.of("6", "6.0", "6e0", "6u", "0x6", ".6e1")) {
      assertThat(map(expression.replace("N", literal), withValue("0")))
          .as(literal)
          .isEqualTo(expected);
    }
    for (String written : List.of("6", "6.0", "6e0", "600E-2", "0.6e+1")) {
      assertThat(map(expression.replace("N", "value.n"), withValue("{\"n\":" + written + "}")))
          .as(written)
          .isEqualTo(expected);
    }
  }

  @Test
  void aPayloadsNumberEqualsTheSameLiteralAtEveryLength() {
    for (int digits = 1; digits <= 21; digits++) {
      String nines = "9".repeat(digits);
      for (String number :
          List.of(nines, "-" + nines, "-0.0" + nines, nines + ".50", nines + "E-2")) {
        assertThat(map("value.n - (" + number + ")", withValue("{\"n\":" + number + "}")))
            .as(number)
            .isEqualTo("0");
      }
    }
  }

  @Test
  void decimalsAreExactAndTextConverts() {
    assertThat(map("value + 0.2 == 0.3", withValue("0.1"))).isEqualTo("true");
    assertThat(
            map(
                "[int('6.0'), int('-6.9'), double('6e0'), uint('18446744073709551615')]",
                withValue("0")))
        .isEqualTo("[6,-6,6,18446744073709551615]");
  }

  @Test
  void aNumberThatIsOnlyPassedOnKeepsItsDigits() {
    String numbers = "[1.50,-0,1E400,1e99999999999," + "7".repeat(5000) + "]";
    assertThat(map("value", withValue(numbers))).isEqualTo(numbers);
    assertThat(map("[value[0], value[0] + 0]", withValue(numbers))).isEqualTo("[1.50,1.5]");
    assertThat(map("value[3] + 1", withValue(numbers))).isNull();
  }

  @Test
  void equalityIsRightOrFailsAtAnyLength() {
    String zeros = "0".repeat(1500);
    String sevens = "7".repeat(1500);
    List<List<String>> spellings =
        List.of(
            List.of("0", "-0." + zeros, "0e99999999999999999999"),
            List.of("-6", "-6." + zeros, "-6" + zeros + "e-1500", "-0." + zeros + "6E+01501"),
            List.of("1e1500", "1" + zeros, "10.0e1499"),
            List.of("-1e1500"),
            List.of(sevens, sevens + ".0", "0." + sevens + "e1500"),
            List.of("0." + sevens, sevens + "e-1500"));
    for (List<String> one : spellings) {
      for (List<String> other : spellings) {
        boolean isSame = one.equals(other);
        for (String number : one) {
          FilterInput pair = withValue("[" + number + "," + other.get(0) + "]");
          assertThat(
                  map("[value[0] == value[1], value[0] != value[1], value[0] in [value[1]]]", pair))
              .isEqualTo("[%b,%b,%b]", isSame, !isSame, isSame);
        }
      }
    }
    assertThat(map("value + 1", withValue("6." + zeros))).isEqualTo("7");
    assertThat(map("type(value) == int", withValue(sevens))).isEqualTo("true");
    assertThat(map("value[0] == value[1] / value[2]", withValue("[1e1998,1e999,1e-999]"))).isNull();
    assertThat(map("value[0] == value[1]", withValue("[1e" + sevens + ",1.0e" + sevens + "]")))
        .isNull();
    assertThatThrownBy(() -> Filter.compile("value == " + sevens))
        .isInstanceOf(InvalidExpressionException.class);
  }

  @Property(tries = 1500, seed = "1")
  void wholeNumbersUpTo2To64CompareAndDivideExactly(@ForAll long seed) {
    var random = new Random(seed);
    BigInteger a = large(random);
    BigInteger b =
        random.nextBoolean() ? a.add(BigInteger.valueOf(random.nextInt(3) - 1)) : large(random);
    FilterInput input = withValue("[" + spell(random, a, 0) + "," + spell(random, b, 0) + "]");
    String other = random.nextBoolean() ? "value[1]" : spell(random, b, 0);

    assertThat(map("[value[0] < X, value[0] == X, value[0] in [X]]".replace("X", other), input))
        .isEqualTo("[%s,%s,%s]", a.compareTo(b) < 0, a.equals(b), a.equals(b));
    assertThat(map("[int(value[0] / X), value[0] % X]".replace("X", other), input))
        .isEqualTo(b.signum() == 0 ? null : "[" + a.divide(b) + "," + a.remainder(b) + "]");
  }

  @Property(tries = 1500, seed = "2")
  void arithmeticIsExact(@ForAll long seed) {
    var random = new Random(seed);
    List<String> payload = new ArrayList<>();
    Term term = term(random, 3, payload);
    FilterInput input = withValue(payload.toString());

    String written = map("0 + " + term.text(), input);
    if (term.below().signum() == 0) {
      assertThat(written).as(term.text()).isNull();
      return;
    }
    BigDecimal expected =
        new BigDecimal(term.above()).divide(new BigDecimal(term.below()), MathContext.DECIMAL128);
    assertThat(new BigDecimal(written).round(MathContext.DECIMAL128))
        .as(term.text())
        .isEqualByComparingTo(expected);
    String exact = "(" + term.above() + " / " + term.below() + ")";
    assertThat(
            map(
                "[T == E, T in [E], T < E + 1e-200, T > E]"
                    .replace("E", exact)
                    .replace("T", term.text()),
                input))
        .isEqualTo("[true,true,true,false]");
  }

  /** An expression and its value. {@code below} is 0 if it divides by zero anywhere. */
  private record Term(String text, BigInteger above, BigInteger below) {}

  private static Term term(Random random, int depth, List<String> payload) {
    if (depth == 0 || random.nextInt(4) == 0) {
      BigInteger digits =
          random.nextInt(4) == 0 ? large(random) : BigInteger.valueOf(random.nextInt(41) - 20);
      int decimals = random.nextInt(3);
      String text = spell(random, digits, decimals);
      if (random.nextBoolean()) {
        payload.add(text);
        text = "value[" + (payload.size() - 1) + "]";
      }
      return new Term(text, digits, BigInteger.TEN.pow(decimals));
    }
    Term a = term(random, depth - 1, payload);
    Term b = term(random, depth - 1, payload);
    String operator = anyOf(random, List.of("+", "-", "*", "/", "%"));
    String text = "(" + a.text() + " " + operator + " " + b.text() + ")";
    BigInteger left = a.above().multiply(b.below());
    BigInteger right = b.above().multiply(a.below());
    BigInteger below = a.below().multiply(b.below());
    if (below.signum() == 0 || (right.signum() == 0 && "/%".contains(operator))) {
      return new Term(text, BigInteger.ZERO, BigInteger.ZERO);
    }
    return switch (operator) {
      case "+" -> new Term(text, left.add(right), below);
      case "-" -> new Term(text, left.subtract(right), below);
      case "*" -> new Term(text, a.above().multiply(b.above()), below);
      case "/" -> new Term(text, left, right);
      default -> new Term(text, left.remainder(right), below);
    };
  }

  private static BigInteger large(Random random) {
    BigInteger size =
        random.nextBoolean()
            ? new BigInteger(1 + random.nextInt(64), random)
            : TWO_TO_64
                .shiftRight(anyOf(random, List.of(0, 1, 11)))
                .subtract(BigInteger.valueOf(random.nextInt(3)));
    return random.nextInt(4) == 0 ? size.negate() : size;
  }

  /** A spelling that both JSON and CEL allow. */
  private static String spell(Random random, BigInteger digits, int decimals) {
    var number = new BigDecimal(digits, decimals);
    return switch (random.nextInt(3)) {
      case 0 -> number.toPlainString();
      case 1 -> number.setScale(decimals + 2).toPlainString();
      default -> number.movePointLeft(3).toPlainString() + "e3";
    };
  }
}
