package dev.millrace.filter;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cel.bundle.Cel;
import dev.cel.bundle.CelFactory;
import dev.cel.common.CelException;
import dev.cel.common.CelOptions;
import dev.cel.common.values.CelByteString;
import dev.cel.parser.CelStandardMacro;
import dev.millrace.filter.function.CostBudget;
import dev.millrace.filter.value.Failure;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Apart from numbers, expressions mean what they mean to CEL's own runtime. */
class CelConformanceTest {
  private static final Cel CEL =
      CelFactory.legacyCelBuilder()
          .setOptions(
              CelOptions.current()
                  .enablePrattParser(true)
                  .enableHeterogeneousNumericComparisons(true)
                  .build())
          .setStandardMacros(CelStandardMacro.HAS)
          .build();

  private static final List<String> VALUES =
      List.of(
          "2",
          "true",
          "false",
          "null",
          "''",
          "'ab'",
          "'é😀'",
          "'t'",
          "'-1.5h'",
          "'1h30m10.25s'",
          "'2024-03-31T01:30:00.5+01:00'",
          "'Europe/Paris'",
          "'-02:30'",
          "'2:00'",
          "b'ab'",
          "b'\\xff'",
          "[]",
          "['ab', 2, null]",
          "{'ab': null}",
          "timestamp('2024-03-31T01:30:00.123Z')",
          "duration('90m1.5s')",
          "duration('1us')",
          "{}.absent");

  private static final List<String> OPERANDS =
      List.of(
          "2",
          "true",
          "null",
          "''",
          "'ab'",
          "b'ab'",
          "b'\\xff'",
          "['ab', 2, null]",
          "{'ab': null}",
          "timestamp(1711848600)",
          "duration('-90m1s')",
          "{}.absent");

  @ParameterizedTest
  @ValueSource(
      strings = {
        "!A",
        "-A",
        "size(A)",
        "A.size()",
        "string(A)",
        "bytes(A)",
        "bool(A)",
        "int(A)",
        "timestamp(A)",
        "duration(A)",
        "A.ab",
        "has(A.ab)",
        "has(A.c)",
        "A['ab']",
        "A.matches('^a.$')",
        "matches(A, r'\\pL')",
        "A ? 'x' : 'y'",
        "A.getFullYear()",
        "A.getMonth()",
        "A.getDayOfYear()",
        "A.getDayOfMonth()",
        "A.getDate()",
        "A.getDayOfWeek()",
        "A.getHours()",
        "A.getMinutes()",
        "A.getSeconds()",
        "A.getMilliseconds()",
        "timestamp(1711848600).getHours(A)",
        "timestamp(1711848600).getMinutes(A)",
        "[type(A) == string, type(A) == bytes, type(A) == bool, type(A) == null_type, type(A) == int]",
        "[type(A) == list, type(A) == map, type(A) == google.protobuf.Timestamp, type(type(A)) == type]"
      })
  void functionsOfOneValue(String form) {
    VALUES.forEach(a -> assertSame(form.replace("A", "dyn(" + a + ")")));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "A == B",
        "A < B",
        "A >= B",
        "A + B",
        "A - B",
        "A in B",
        "A[B]",
        "A.contains(B)",
        "A.startsWith(B)",
        "A.endsWith(B)"
      })
  void functionsOfTwoValues(String form) {
    for (String a : OPERANDS) {
      OPERANDS.forEach(
          b -> assertSame(form.replace("A", "dyn(" + a + ")").replace("B", "dyn(" + b + ")")));
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "'a1' + \"2\\\"3\" // 4 '",
        "r'\\4' + '''5'6''' + \"\"\"7\"\"\"",
        "'😀' + string(- 8) + string(--9)",
        "{'a1': {'b-2': 3}}.a1.`b-2`",
        "true ?1:2",
        "bR'\\1' + B'\\'2'"
      })
  void digitsOutsideNumbersAreLeftAlone(String expression) {
    assertThat(theirs(expression)).isNotNull();
    assertSame(expression);
  }

  @Test
  void aSideThatDecidesOutweighsAFailure() {
    List<String> sides = List.of("true", "false", "{}.absent", "1 / 0 == 1");
    for (String a : sides) {
      for (String b : sides) {
        assertSame(a + " && " + b);
        assertSame(a + " || " + b);
      }
    }
  }

  private static void assertSame(String expression) {
    Object ours =
        ExpressionCompiler.compile("map", expression)
            .evaluate(TestRecords.withValue("0"), new CostBudget());
    assertThat(ours instanceof Failure ? null : text(ours))
        .as(expression)
        .isEqualTo(theirs(expression));
  }

  private static String theirs(String expression) {
    try {
      return text(CEL.createProgram(CEL.compile(expression).getAst()).eval());
    } catch (CelException failure) {
      return null;
    }
  }

  private static String text(Object value) {
    return (value instanceof String ? "string " : "")
        + (value instanceof CelByteString bytes ? Arrays.toString(bytes.toByteArray()) : value);
  }
}
