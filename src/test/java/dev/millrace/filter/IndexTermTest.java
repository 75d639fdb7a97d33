package dev.millrace.filter;

import static dev.millrace.filter.TestRecords.anyOf;
import static dev.millrace.filter.TestRecords.bytes;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.record.Header;
import dev.millrace.record.RecordContents;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class IndexTermTest {
  private static final List<String> FIELDS =
      List.of(
          "key",
          "headers.h",
          "headers['h']",
          "value",
          "value.a",
          "value['a']",
          "value.b.a",
          "value['b'].a",
          "value.b");
  private static final List<String> CONSTANTS =
      List.of(
          "6",
          "6.0",
          "6e0",
          "6u",
          "12 / 2",
          "0x6",
          "0.5",
          "1 / 2",
          "1 / 3",
          "-0.0",
          "'6'",
          "'é'",
          "'é' + 'a'",
          "''",
          "true",
          "false",
          "null",
          "b'\\xff'",
          "b'6'",
          "[6]",
          "18446744073709551615");
  private static final List<String> SCALARS =
      List.of(
          "6",
          "6.00",
          "0.6e1",
          "5e-1",
          "0",
          "\"6\"",
          "\"é\"",
          "\"\\u00e9a\"",
          "\"\"",
          "true",
          "false",
          "null",
          "18446744073709551615.0");

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '`',
      textBlock =
          """
          key == "a"                                   ; key=[sa]
          value.a.b == 6.0 && "x" == headers["h"]      ; headers["h"]=[sx] value["a"]["b"]=[n6]
          value["a"] in [6, 6u, 6e0, "6", -0.50]       ; value["a"]=[n6, s6, n-0.5]
          value.open && value.n > 1 && value.c == "c"  ; value["c"]=[sc]
          value.open == false                          ; value["open"]=[kfalse]
          (key == "a" && value.n == 1) || key == "b"   ; key=[sa, sb]
          key in ["a", "b"] && key in {"b": 1, "c": 2} ; key=[sb]
          key == "a" && key == "b"                     ; key=[]
          "ann" in value.to && "bob" in value.to       ; value["to"][*]=[sann]
          key == "a" || value.n == 1                   ; ``
          key != "a" && !(key == "b") && offset == 1   ; ``
          value.a == value.b && value.c == [1]         ; ``
          """)
  void findsTheTerms(String filter, String expected) {
    assertThat(describe(Filter.compile(filter))).isEqualTo(expected);
  }

  @Test
  void aForcedFilterAddsItsTerms() {
    Filter both =
        Filter.compile("headers.user == 'ann' && key.startsWith('o')")
            .and(Filter.compile("value.n == 1"));
    assertThat(describe(both)).isEqualTo("headers[\"user\"]=[sann] value[\"n\"]=[n1]");
    assertThat(both.keyPrefix()).isEqualTo(bytes("o"));
  }

  @Test
  void aFieldIsFoundAgainByItsName() {
    String filter =
        "key == 'a' && headers[''] == 'a' && value.a['\"][\\\\\\n'] == 1 && 1 in value['[*]']";
    assertThat(Filter.compile(filter).terms())
        .hasSize(4)
        .allSatisfy(
            term -> assertThat(IndexField.named(term.field().name())).isEqualTo(term.field()));
  }

  @Test
  void givesTheKeysToLookUp() {
    IndexTerm term = Filter.compile("key in ['é', b'\\xff', b'a', null, 6]").terms().get(0);
    assertThat(term.keys()).containsExactly(bytes("é"), new byte[] {-1});
    assertThat(Filter.compile("key.startsWith('ab') || key.startsWith('ac')").keyPrefix())
        .isEqualTo(bytes("a"));
    assertThat(Filter.compile("key.startsWith('a') || deleted").keyPrefix()).isNull();
  }

  @Test
  void aMatchingRecordIsNeverMissedByTheTerms() {
    var random = new Random(1);
    List<RecordContents> records = Stream.generate(() -> record(random)).limit(300).toList();
    int checked = 0;
    for (int round = 0; round < 1500; round++) {
      Filter filter = Filter.compile(condition(random, 2));
      if (random.nextInt(4) == 0) {
        filter = filter.and(Filter.compile(condition(random, 1)));
      }
      for (RecordContents record : records) {
        var input = new FilterInput(0, 0, record);
        if (filter.test(input) != Filter.Result.MATCH) {
          continue;
        }
        for (IndexTerm term : filter.terms()) {
          checked++;
          assertThat(term.field().valuesIn(input))
              .as(filter.source())
              .containsAnyElementsOf(term.values());
          if (term.field().isKey() && record.key() != null) {
            assertThat(term.keys()).as(filter.source()).contains(record.key());
          }
        }
        if (filter.keyPrefix() != null) {
          assertThat(record.key()).as(filter.source()).startsWith(filter.keyPrefix());
        }
      }
    }
    assertThat(checked).isGreaterThan(2000);
  }

  private static String describe(Filter filter) {
    return filter.terms().stream()
        .map(term -> term.field() + "=" + term.values())
        .collect(Collectors.joining(" "));
  }

  private static String condition(Random random, int depth) {
    String field = anyOf(random, FIELDS);
    String constant = anyOf(random, CONSTANTS);
    return switch (random.nextInt(depth == 0 ? 7 : 13)) {
      case 0 -> field + " == " + constant;
      case 1 -> constant + " == " + field;
      case 2 -> field + " in [" + constant + ", " + anyOf(random, CONSTANTS) + "]";
      case 3 -> constant + " in " + field;
      case 4 -> anyOf(random, List.of("", "!")) + field;
      case 5 -> field + " != " + constant;
      case 6 -> "key.startsWith(" + anyOf(random, List.of("'é'", "'éa'", "'6'", "''")) + ")";
      case 7 -> "!(" + condition(random, depth - 1) + ")";
      case 8, 9 -> "(" + condition(random, depth - 1) + " || " + condition(random, depth - 1) + ")";
      default -> condition(random, depth - 1) + " && " + condition(random, depth - 1);
    };
  }

  private static RecordContents record(Random random) {
    List<byte[]> texts =
        Arrays.asList(null, bytes("6"), bytes("é"), bytes("éa"), bytes(""), new byte[] {-1});
    List<Header> headers =
        Stream.generate(() -> new Header("h", anyOf(random, texts)))
            .limit(random.nextInt(3))
            .toList();
    byte[] value = random.nextInt(8) == 0 ? anyOf(random, texts) : bytes(json(random, 2));
    return new RecordContents(0, anyOf(random, texts), value, headers);
  }

  private static String json(Random random, int depth) {
    return switch (depth == 0 ? 0 : random.nextInt(depth == 2 ? 12 : 5)) {
      case 0, 1 -> anyOf(random, SCALARS);
      case 2 -> "[" + json(random, depth - 1) + ", " + json(random, depth - 1) + "]";
      default ->
          // The second name may repeat the first, and the padding makes the object a large one.
          "{\"%s\":%s,\"%s\" : %s%s}"
              .formatted(
                  anyOf(random, List.of("a", "\\u0061")),
                  json(random, depth - 1),
                  anyOf(random, List.of("b", "b", "a", "6")),
                  json(random, depth - 1),
                  " ".repeat(random.nextInt(10) == 0 ? 5000 : 0));
    };
  }
}
