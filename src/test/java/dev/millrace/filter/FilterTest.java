package dev.millrace.filter;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.filter.Filter.Result;
import dev.millrace.model.BrokerException;
import dev.millrace.record.Header;
import dev.millrace.record.RecordContents;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FilterTest {
  private static final String QUAKE =
      "{\"mag\":4.5,\"depth\":10,\"place\":\"Fiji region\",\"tags\":[1,\"deep\"],\"felt\":null,\"big\":18446744073709551617,\"ok\":true}";

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '`',
      textBlock =
          """
          value.mag >= 4.5 && key == "us"                    ; MATCH
          value.mag > 4 && value.depth < 10.5                ; MATCH
          value.depth == 10.0 && value.depth in [10.0]       ; MATCH
          1.0 in value.tags && "deep" in value.tags          ; MATCH
          partition == 2.0 && offset == 7 && timestamp > 4.5 ; MATCH
          value.big > 9223372036854775807                    ; MATCH
          value.felt == null && !has(value.none)             ; MATCH
          headers.trace == "last" && headers["nil"] == null  ; MATCH
          headers.binary == b"\\xff" && !("x" in headers)    ; MATCH
          value.place.matches("^Fi.{2} ")                    ; MATCH
          matches(value.place, "(?i)REGION")                 ; MATCH
          value.place.contains("ji") && key + "!" == "us!"   ; MATCH
          size(value.tags + [2]) == 3 && b"a" + b"b" == b"ab"; MATCH
          value.depth + 1 == 11 && double(value.depth) * 0.5 == 5 ; MATCH
          value.none > 1 || value.ok                         ; MATCH
          size(key) == 2.0 && 2.5 != offset && 2 in [2.0] ; MATCH
          value.ok                                           ; MATCH
          deleted                                            ; NO_MATCH
          value.mag == "4.5"                                 ; NO_MATCH
          value.none > 1                                     ; NO_MATCH
          !(value.none > 1)                                  ; NO_MATCH
          value.felt.by == "a" || value.felt                 ; CANNOT_EVALUATE
          value.felt.by == "a" || value.tags[2] == 1         ; NO_MATCH
          headers.none == "a" || value["no" + key] == 1      ; NO_MATCH
          value.place > 1 && value.none > 1                  ; NO_MATCH
          value.none > 1 || value.place > 1                  ; CANNOT_EVALUATE
          value.place.none == 1                              ; CANNOT_EVALUATE
          value.place > 1                                    ; CANNOT_EVALUATE
          value.depth / 0 == 1                               ; CANNOT_EVALUATE
          value.mag                                          ; CANNOT_EVALUATE
          """)
  void evaluatesARecord(String filter, Result expected) {
    var headers =
        List.of(
            new Header("trace", bytes("first")),
            new Header("trace", bytes("last")),
            new Header("nil", null),
            new Header("binary", new byte[] {-1}));
    var input = new FilterInput(2, 7, new RecordContents(5, bytes("us"), bytes(QUAKE), headers));
    assertThat(Filter.compile(filter).test(input)).isEqualTo(expected);
  }

  @Test
  void seesTextBytesAndTombstones() {
    assertThat(test("value.startsWith('not')", bytes("not json"))).isEqualTo(Result.MATCH);
    assertThat(test("value.mag > 1", bytes("not json"))).isEqualTo(Result.CANNOT_EVALUATE);
    assertThat(test("value == b'\\x80'", new byte[] {-128})).isEqualTo(Result.MATCH);
    assertThat(test("deleted && key == null && value == null", null)).isEqualTo(Result.MATCH);
    assertThat(test("value.mag > 1", null)).isEqualTo(Result.NO_MATCH);
    for (String filter :
        List.of(
            "value > 1",
            "'a' in value",
            "value.startsWith('a')",
            "int(value) == 1",
            "value || false")) {
      assertThat(test(filter, null)).as(filter).isEqualTo(Result.NO_MATCH);
      assertThat(test(filter, bytes("null"))).as(filter).isEqualTo(Result.CANNOT_EVALUATE);
    }
    assertThat(test("deleted", bytes("null"))).isEqualTo(Result.NO_MATCH);
  }

  @Test
  void aRecordThatTheFirstFilterKeepsOutIsNeverCountedAsUnevaluated() {
    Filter both = Filter.compile("value.a > 1").and(Filter.compile("value.b > 1"));
    assertThat(both.test(TestRecords.withValue("{\"a\":0,\"b\":\"\"}"))).isEqualTo(Result.NO_MATCH);
    assertThat(both.test(TestRecords.withValue("{\"a\":\"\"}"))).isEqualTo(Result.NO_MATCH);
    assertThat(both.test(TestRecords.withValue("{\"a\":2,\"b\":\"\"}")))
        .isEqualTo(Result.CANNOT_EVALUATE);
  }

  @Test
  void readsEscapesAndTheLastOfTwoFieldsOfAName() {
    String json =
        "{\"a\":1,\"\\u0061\":\"\\\"\\\\\\/\\b\\f\\n\\r\\t\\ud83d\\ude00é\",\"b\":{},\"c\":[]}";
    String filter =
        "value.a == '\"\\\\/\\b\\f\\n\\r\\t😀é' && size(value) == 3 && value.b == {} && value.c == []";
    assertThat(test(filter, bytes(json))).isEqualTo(Result.MATCH);
  }

  @Test
  void knowsWhetherItIsCheap() {
    assertThat(
            Filter.compile("key in ['a', 'b'] && value.a.b * 2 + 1 > 4 && has(value.c)").isCheap())
        .isTrue();
    for (String costly :
        List.of(
            "key.matches('a')",
            "[value.a.contains('a')][0]",
            "key + key == 'a'",
            "deleted" + " || deleted".repeat(99))) {
      assertThat(Filter.compile(costly).isCheap()).as(costly).isFalse();
    }
  }

  @Test
  void boundsTheSource() {
    assertThatThrownBy(() -> Filter.compile("deleted" + " ".repeat(Filter.MAX_LENGTH)))
        .isInstanceOf(BrokerException.class);
    assertThatThrownBy(() -> Filter.compile("(".repeat(2000) + "deleted" + ")".repeat(2000)))
        .isInstanceOf(InvalidExpressionException.class);
    assertThat(test("deleted" + " || deleted".repeat(350), null)).isEqualTo(Result.MATCH);
  }

  @Test
  void givesUpOnARecordThatWouldCostTooMuch() {
    byte[] large = bytes("a".repeat(1_000_000));
    for (String costly :
        List.of(
            "value.matches('a{500}')",
            "value.contains(value)",
            "size(value" + " + value".repeat(9) + ") > 0")) {
      assertThat(test(costly, bytes("a".repeat(1000)))).as(costly).isEqualTo(Result.MATCH);
      assertThat(test(costly, large)).as(costly).isEqualTo(Result.CANNOT_EVALUATE);
    }
    assertThat(test("value.contains('aaaa') && value.matches('^a+')", large))
        .isEqualTo(Result.MATCH);
  }

  private static Result test(String filter, byte[] value) {
    return Filter.compile(filter)
        .test(new FilterInput(0, 0, new RecordContents(0, null, value, List.of())));
  }

  private static byte[] bytes(String text) {
    return text.getBytes(UTF_8);
  }
}
