package dev.millrace.cli.input;

import static dev.millrace.cli.input.RecordSource.Format.CSV;
import static dev.millrace.cli.input.RecordSource.Format.JSONL;
import static dev.millrace.cli.input.RecordSource.Format.LINES;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.millrace.cli.input.RecordSource.Format;
import dev.millrace.testing.Cli;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class RecordSourceTest {
  private static final String TABLE = "id,place,mag\n007,São Paulo,1.50\nb,\"a \"\"b\"\",\nc\",2\n";
  private static final List<String> ROWS =
      List.of(
          "{\"id\":\"007\",\"place\":\"São Paulo\",\"mag\":\"1.50\"}",
          "{\"id\":\"b\",\"place\":\"a \\\"b\\\",\\nc\",\"mag\":\"2\"}");
  private static final List<String> VALUES =
      List.of("{\"a\":[1,2],\"b\":\"é ]\\\" x\"}", "{\"n\":12345678901234567890.10}", "7");

  private final List<String> notices = new ArrayList<>();
  private final List<String> read = new ArrayList<>();

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE", "Windows-1252"})
  void everyEncodingAndLineEndGivesTheSameRecords(String name) throws IOException {
    Charset charset = Charset.forName(name);
    String usualMark = name.startsWith("UTF") ? "\uFEFF" : "";
    for (String mark : name.equals("UTF-8") ? List.of("", usualMark) : List.of(usualMark)) {
      for (String end : List.of("\n", "\r\n", "\r")) {
        assertThat(read(CSV, (mark + TABLE).replace("\n", end).getBytes(charset))).isEqualTo(ROWS);
        byte[] json = (mark + String.join(end + " " + end, VALUES)).getBytes(charset);
        assertThat(read(JSONL, json)).isEqualTo(VALUES);
        assertThat(read(JSONL, byteByByte(json))).isEqualTo(VALUES);
      }
    }
    assertThat(notices)
        .hasSize(name.equals("UTF-8") ? 0 : 9)
        .allMatch(notice -> notice.contains("read as " + name));
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-16LE", "UTF-16BE", "UTF-32LE"})
  void utf16WithoutAMarkNeedsTheOption(String name) throws IOException {
    for (String first : List.of("Привет", "hello", "é")) {
      byte[] bytes = (first + "\n世界\n").getBytes(name);
      assertThatThrownBy(() -> read(LINES, bytes)).hasMessageContainingAll("line 1", "--encoding");
      assertThat(read).isEmpty();
      assertThat(dryRun(bytes, "--encoding", name).lines())
          .containsExactly("{\"text\":\"" + first + "\"}", "{\"text\":\"世界\"}");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "Windows-1252, São Paulo",
    "Windows-1252, café",
    "Windows-1252, Größe",
    "Windows-1252, Grüße",
    "Windows-1252, Ólafur",
    "Windows-1252, Hauptstraße 5",
    "Windows-1252, £12",
    "Windows-1252, 12 €",
    "Windows-1252, 1\u00A0234",
    "Windows-1251, Привет",
    "Shift_JIS, こんにちは世界"
  })
  void aCodePageIsDetectedAndNamed(String name, String value) throws IOException {
    List<String> lines = Collections.nCopies(5, value);
    byte[] bytes = ("one\r\n" + String.join("\r\n", lines)).getBytes(name);
    assertThat(read(LINES, bytes)).startsWith("one").endsWith(value).containsSequence(lines);
    assertThat(notices).singleElement().asString().contains("line 2", "read as " + name);
  }

  @Test
  void aCodePageIsDetectedFarIntoTheInput() throws IOException {
    String ascii = "x".repeat((64 << 10) - 2) + "\n";
    assertThat(read(LINES, (ascii + "Привет, Москва\n").getBytes("windows-1251")))
        .endsWith("Привет, Москва");
  }

  @ParameterizedTest
  @ValueSource(strings = {"ИВАНОВ ИВАН ИВАНОВИЧ", "мясо говяжье, яблоко"})
  void cyrillicThatTheDetectorMistakesIsRejected(String value) throws IOException {
    byte[] bytes = (value + "\n").getBytes("windows-1251");

    assertThatThrownBy(() -> read(LINES, bytes))
        .hasMessageContainingAll("line 1", "Windows-1251", "--encoding");
    assertThat(read).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "windows-1250,Białystok",
    "windows-1250,Ústí nad Orlicí u Žamberka",
    "windows-1254,Muğla",
    "IBM850,Köln ü"
  })
  void otherLatinCodePagesAreNotTakenForWestern(String charset, String value) throws IOException {
    byte[] bytes = (value + "\n").getBytes(charset);

    assertThatThrownBy(() -> read(LINES, bytes)).hasMessageContainingAll("line 1", "--encoding");
    assertThat(read).isEmpty();
  }

  @Test
  void theOptionOverridesTheDetector() throws IOException {
    Cli.Result result = dryRun("Łódź\n".getBytes("windows-1250"), "--encoding", "cp1250");
    assertThat(result.lines()).containsExactly("{\"text\":\"Łódź\"}");
    assertThat(result.err()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"é", "Ã©", "Größe", "~{ab~}", "\u001B$B", "Привет", "😀", "\uFFFD"})
  void validUtf8IsNeverTakenForAnotherEncoding(String value) throws IOException {
    assertThat(read(LINES, byteByByte((value + "\n").getBytes(UTF_8)))).containsExactly(value);
    assertThat(notices).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"Ã©\né\n", "é\nÃ©\n", "cafÃ", "a\u0081\n", "PK\u0003\u0004"})
  void mixedTruncatedOrBinaryInputIsRejected(String bytes) {
    assertThatThrownBy(() -> read(LINES, bytes.getBytes(ISO_8859_1)))
        .isInstanceOf(InvalidInputException.class);
  }

  @Test
  void aMalformedByteFailsAfterTheRecordsBeforeIt() {
    assertThatThrownBy(() -> read(LINES, "Ã©\ntwo\né\n".getBytes(ISO_8859_1)))
        .hasMessageStartingWith("line 3: this is not UTF-8 text");
    assertThat(read).containsExactly("é", "two");
  }

  @Test
  void jsonKeepsEveryDigitAndEscape() throws IOException {
    String number = "-0." + "1".repeat(5000) + "0E+02";
    String object = "{\"a\":\"\\u00e9\\/ \\\\\",\"a\":" + number + "}";
    assertThat(read(JSONL, (number + "\n" + object + "\n{ \"b\" : 1 }").getBytes(UTF_8)))
        .containsExactly(number, object, "{ \"b\" : 1 }");
    assertThat(read(JSONL, object.replace(":", " :\n\t").getBytes(UTF_8))).containsExactly(object);
  }

  static Stream<String> tables() {
    String semicolons = "id;place;mag\n007;São Paulo;1.50\nb;\"a \"\"b\"\",\nc\";2\n";
    return Stream.of(
        TABLE.strip(),
        semicolons,
        semicolons.replace(';', '\t'),
        semicolons.replace(";", ", "),
        "sep=;\n" + semicolons,
        "Quakes, as of today\n" + semicolons,
        "Quakes\n" + TABLE,
        "Quakes,,\n,,\n" + TABLE,
        "Exported,2024-01-31\nBy,me\nSource,here\n\n" + TABLE,
        "\n\n" + TABLE.replace("1.50\n", "1.50\n\n  \n") + ",,\n\n",
        TABLE.replace("mag\n", "mag ,\n").replace("0\n", "0,\n").replace("2\n", "2,\n"),
        TABLE.replace("1.50\n", "1.50\n\uFEFFid,place,mag\n"));
  }

  @ParameterizedTest
  @MethodSource("tables")
  void everyLayoutGivesTheSameRows(String table) throws IOException {
    assertThat(read(CSV, table.getBytes(UTF_8))).isEqualTo(ROWS);
  }

  @Test
  void skippedOrDoubtfulRowsGiveNotices() throws IOException {
    read(CSV, "Quakes\n\nid,mag\n-,Mw\na,1\nb,2\nTotal,3\n".getBytes(UTF_8));
    assertThat(String.join("\n", notices))
        .contains(
            "took line 3 for the header", "line 4 counts as a row", "line 7 looks like totals");
  }

  @Test
  void arraysGiveTheirItemsUnlessTheyAreLinesAmongOthers() throws IOException {
    String pretty =
        "[\n {\n  \"a\": [\n 1,\n 2\n ],\n  \"b\": \"é ]\\\" x\"\n },\n%s,\n 7\n]\n"
            .formatted(VALUES.get(1));
    assertThat(read(JSONL, pretty.getBytes(UTF_8))).isEqualTo(VALUES);
    assertThat(read(JSONL, VALUES.toString().getBytes(UTF_8))).isEqualTo(VALUES);
    assertThat(read(JSONL, " [ ] ".getBytes(UTF_8))).isEmpty();
    assertThat(read(JSONL, "[1, 2]\n[3]\n".getBytes(UTF_8))).containsExactly("[1, 2]", "[3]");
  }

  static Stream<Arguments> faults() {
    return Stream.of(
        arguments(JSONL, "1\n\n{\"a\":1\n{\"a\":2}\n", 1, "line 3: this is not valid JSON"),
        arguments(JSONL, "1\n\"open\n2\n", 1, "line 2: this is not valid JSON"),
        arguments(JSONL, "1\n12 monkeys\n", 1, "line 2: \"monkeys\" follows"),
        arguments(JSONL, "[\n1,\n{\n\"a\": 1 2\n}]", 1, "at \"2\" on line 4"),
        arguments(JSONL, "[1,\n23", 1, "line 2: the input ends in the middle"),
        arguments(JSONL, "[1,\n2x]", 1, "line 2: this is not valid JSON"),
        arguments(JSONL, "[1,\n2\n3]", 2, "line 3: expected a comma"),
        arguments(JSONL, "[1, NaN]\n[2]\n", 0, "line 1: this is not valid JSON"),
        arguments(JSONL, "1\n\"\\ud800\"\n", 1, "line 2: this is not valid JSON"),
        arguments(JSONL, "1\n" + "[".repeat(2000), 1, "nested too deeply"),
        arguments(JSONL, "[1,\n2]\n3", 2, "line 3: more follows"),
        arguments(
            Format.RECORDS, "{\"text\":\"a\"}\n{\"vaule\":1}", 1, "line 2: record has an unknown"),
        arguments(CSV, TABLE + "c,d\n", 2, "line 5: the row has 2 cells, but there are 3"),
        arguments(CSV, TABLE + "c,d,1,5\n", 2, "line 5: the row has 4 cells"),
        arguments(CSV, "a,b,c\nx,1,\ny,1,5,\n", 1, "line 3: the row has 4 cells"),
        arguments(CSV, TABLE + "c,\"d,1\ne,f,2\n", 2, "line 5: a quoted cell is not closed"),
        arguments(CSV, "a,b\nx,y,z\n", 0, "line 2: the row has 3 cells"),
        arguments(CSV, "name\nDoe, Jo\nRoe, Al\n", 0, "line 2: the row has 2 cells"),
        arguments(CSV, "a,b,a\n1,2,3\n", 0, "line 1: two columns are named \"a\""),
        arguments(CSV, ",b\n0,x\n", 0, "line 2: column 1 holds \"0\", but has no name"),
        arguments(CSV, "x,0.5\ny,2\n", 0, "line 1: this should be the header"),
        arguments(CSV, "By,me\nOn,Monday\na,b,c\nx,y,z\n", 0, "line 1: the rows below have more"),
        arguments(CSV, "Quakes, today\n\nid,mag\nx,1\n", 0, "line 3: this looks like a second"),
        arguments(CSV, "id,depth\n,[km]\nx,1\n", 0, "line 2: this looks like a second"));
  }

  @ParameterizedTest
  @MethodSource("faults")
  void anErrorIsThrownAfterTheRecordsBeforeIt(
      Format format, String input, int before, String cause) {
    assertThatThrownBy(() -> read(format, input.getBytes(UTF_8)))
        .isInstanceOf(InvalidInputException.class)
        .hasMessageContaining(cause);
    assertThat(read).hasSize(before);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "12345678901234567890.10 | 12345678901234567890.10",
        "+007 -.5 1E-400 1.234 | 7 -0.5 1E-400 1.234",
        "1,234 0,5 1.234,5 | 1.234 0.5 1234.5",
        "1,234.5 1,234,567 1\u00A0234 | 1234.5 1234567 1234"
      })
  void numbersKeepEveryDigit(String cells, String numbers) {
    assertThat(typed(cells).lines())
        .isEqualTo(Stream.of(numbers.split(" ")).map("{\"value\":{\"n\":%s}}"::formatted).toList());
  }

  @Test
  void aNumberWithTwoMeaningsNeedsTheDecimalMark() {
    assertThat(typed("1,234").failure()).contains("line 2", "can be 1234 or 1.234", "--decimal");
    assertThat(typed("0,5 1.234").failure()).contains("line 3", "can be 1.234 or 1234");
    assertThat(typed("1.234", "--decimal", ",").lines())
        .containsExactly("{\"value\":{\"n\":1234}}");
    assertThat(typed("1 NaN").failure()).contains("line 3: \"NaN\" in column n is not a number");
  }

  @Test
  void optionsPlaceTheHeaderAndTheKey() {
    byte[] table = "x,yes,[1]\n,,\ny,,\n".getBytes(UTF_8);
    String options = "--format csv --columns a,b,c --types b=boolean,c=json --key-field A";
    assertThat(dryRun(table, options.split(" ")).lines())
        .containsExactly(
            "{\"key\":\"x\",\"value\":{\"a\":\"x\",\"b\":true,\"c\":[1]}}",
            "{\"key\":\"y\",\"value\":{\"a\":\"y\",\"b\":null,\"c\":null}}");
    byte[] units = "a,b\nn\nkm\n2\n".getBytes(UTF_8);
    assertThat(
            dryRun(units, "--format=csv", "--header-line=2", "--skip=1", "--types=n=number")
                .lines())
        .containsExactly("{\"value\":{\"n\":2}}");
    var nested = dryRun("{\"a\":{\"b\":1.0}}\n{\"c\":1}".getBytes(UTF_8), "--key-field", "a.b");
    assertThat(nested.out()).startsWith("{\"key\":\"1.0\",");
    assertThat(nested.failure()).contains("line 2", "no field \"a.b\"");
  }

  @ParameterizedTest
  @CsvSource({
    "LINES,a$",
    "LINES,abc^",
    "JSONL,{}$",
    "JSONL,[${}",
    "CSV,a;b$1;2$",
    "JSONL,7$",
    "JSONL,\"a\"$",
    "LINES,café$"
  })
  void aRecordDoesNotWaitForTheNext(Format format, String sent) throws IOException {
    byte[] bytes = sent.replace('$', '\n').replace('^', '\r').getBytes(ISO_8859_1);
    var silence =
        new InputStream() {
          @Override
          public int read() {
            throw new AssertionError("This would block");
          }

          @Override
          public int read(byte[] target, int from, int most) {
            return read();
          }
        };
    assertThat(
            open(format, new SequenceInputStream(new ByteArrayInputStream(bytes), silence)).next())
        .isNotNull();
  }

  private static Cli.Result typed(String cells, String... more) {
    List<String> options = new ArrayList<>(List.of("--format=csv", "--types=n=number"));
    options.addAll(List.of(more));
    String table = ("n; " + cells.replace(" ", "; ") + ";").replace(' ', '\n');
    return dryRun(table.getBytes(UTF_8), options.toArray(String[]::new));
  }

  private static Cli.Result dryRun(byte[] input, String... options) {
    var args = Stream.concat(Stream.of("produce", "t", "--dry-run"), Stream.of(options));
    return new Cli().input(input).run(args.toArray(String[]::new));
  }

  private static InputStream byteByByte(byte[] bytes) {
    return new ByteArrayInputStream(bytes) {
      @Override
      public synchronized int read(byte[] target, int from, int most) {
        return super.read(target, from, 1);
      }
    };
  }

  private List<String> read(Format format, byte[] bytes) throws IOException {
    var neverPausing =
        new ByteArrayInputStream(bytes) {
          @Override
          public synchronized int available() {
            return 1;
          }
        };
    return read(format, neverPausing);
  }

  private List<String> read(Format format, InputStream in) throws IOException {
    read.clear();
    RecordSource source = open(format, in);
    for (var entry = source.next(); entry != null; entry = source.next()) {
      read.add(new String(entry.record().value(), UTF_8));
    }
    return read;
  }

  private RecordSource open(Format format, InputStream in) throws IOException {
    var options = new RecordSource.Options(format, null, null, false, CsvOptions.NONE);
    return RecordSource.open(in, options, notices::add);
  }
}
