package dev.millrace.json;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.model.BrokerException;
import dev.millrace.record.Header;
import dev.millrace.record.ProduceRecord;
import dev.millrace.record.RecordContents;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RecordJsonTest {
  private static final String PLACE = "{\"partition\":2,\"offset\":7,\"timestamp\":5";

  @Test
  void writesEveryPart() {
    var headers =
        List.of(
            new Header("a", bytes("b")), new Header("a", new byte[] {-1}), new Header("", null));
    assertThat(
            new String(
                RecordJson.write(
                    2,
                    7,
                    new RecordContents(5, bytes("uw"), bytes("{\"mag\": 0.310}"), headers),
                    false),
                UTF_8))
        .isEqualTo(
            PLACE
                + ",\"key\":\"uw\",\"value\":{\"mag\": 0.310},\"headers\":[{\"name\":\"a\",\"text\":\"b\"},"
                + "{\"name\":\"a\",\"base64\":\"/w==\"},{\"name\":\"\"}]}");
  }

  @Test
  void aRetractionHasOnlyThePlaceAndTheKey() {
    var message = new RecordContents(-1, bytes("a\"b"), bytes("1"), List.of(new Header("h", null)));
    assertThat(new String(RecordJson.writeRetraction(10, Long.MAX_VALUE, message, null), UTF_8))
        .isEqualTo(
            "{\"partition\":10,\"offset\":9223372036854775807,\"timestamp\":-1,\"key\":\"a\\\"b\",\"retracted\":true}");
  }

  @Test
  void aTombstoneHasNoPayloadAndAnEmptyOneIsText() {
    assertThat(payload(null)).isEmpty();
    assertThat(payload(new byte[0])).isEqualTo(",\"text\":\"\"");
    assertThat(read("{}").value()).isNull();
    assertThat(read("{\"value\":null}").value()).isEqualTo(bytes("null"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "null",
        "-0.0e+00",
        " 1\t",
        "1e999",
        "123456789012345678901234567890.10",
        "\"\\ud83d\\ude00\"",
        "\"\u2028\"",
        "{\"a\":1,\"a\":2}"
      })
  void embedsJsonAsItIs(String json) {
    assertThat(payload(bytes(json))).isEqualTo(",\"value\":" + json);
  }

  @Test
  void leavesOutLineBreaks() {
    assertThat(payload(bytes("\n{\r\n \"a\":\r1\n}\r\n"))).isEqualTo(",\"value\":{ \"a\":1}");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        " ",
        "NaN",
        "-Infinity",
        "01",
        "1.",
        ".5",
        "+1",
        "1e",
        "-",
        "1 2",
        "1\n2",
        "{}{}",
        "{} x",
        "[1,]",
        "{\"a\":1,}",
        "{a:1}",
        "'a'",
        "tru",
        "nulll",
        "\ufeff{}",
        "1\0",
        "\"a\nb\"",
        "\"\\x\"",
        "\"\\u12\"",
        "\"\\ud800\"",
        "\"\\udc00\\ud800\"",
        "\"\\ud800\\n\"",
        "[1}",
        "1},{\"offset\":9",
        "\"",
        "\"\\",
        "1\u00a0",
        "/**/1",
        "\n\ndata: 1"
      })
  void allElseIsText(String text) {
    assertThat(payload(bytes(text))).startsWith(",\"text\":\"").doesNotContain("\n");
    assertThat(read(PLACE + payload(bytes(text)) + "}").value()).isEqualTo(bytes(text));
  }

  @ParameterizedTest
  @ValueSource(strings = {"22eda08022", "22c08022", "22e0808022", "22f490808022", "22e28222", "80"})
  void whatIsNotUtf8IsBase64(String hex) {
    assertThat(payload(HexFormat.of().parseHex(hex))).startsWith(",\"base64\":");
  }

  @Test
  void theDeepestValueThatComesOutCanGoBackInWithinARequest() {
    String deepest = "[".repeat(JsonValue.MAX_DEPTH) + "]".repeat(JsonValue.MAX_DEPTH);
    assertThat(payload(bytes(deepest))).startsWith(",\"value\":");
    assertThat(payload(bytes("[" + deepest + "]"))).startsWith(",\"text\":");
    assertThat(payload(bytes("[".repeat(1_000_000)))).startsWith(",\"text\":");
    assertThat(readRequest(deepest).get(0).value()).isEqualTo(bytes(deepest));
    assertThatThrownBy(() -> readRequest("[" + deepest + "]"))
        .hasMessageContaining("nested too deeply");
  }

  @Test
  void numbersKeepEveryDigitOnTheWayIn() {
    String value = "[9223372036854775809, 0.1000000000000000000001,1E400,1.0]";
    assertThat(read("{\"value\": " + value + " }").value()).isEqualTo(bytes(value));
  }

  @Test
  void aRetractionGoesBackInAsATombstone() {
    var message = new RecordContents(5, new byte[] {'k'}, new byte[] {'1'}, List.of());

    var record =
        RecordJson.read(JsonValue.parse(RecordJson.writeRetraction(2, 7, message, null), ""));

    assertThat(record.key()).isEqualTo(message.key());
    assertThat(record.value()).isNull();
  }

  @Test
  void aRecordCanGoBackInWithTheIdThatAClientGaveIt() {
    assertThat(read("{\"id\":\"t:0:7\",\"offset\":7,\"value\":1}").value()).isEqualTo(bytes("1"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {"valeu":1}                    | record has an unknown field "valeu"
          {"id":"mine","value":1}        | has an "id" but no "offset"
          {"value":1,"text":"a"}         | only one of value, text and base64
          {"key":"a","keyBase64":"YQ=="} | only one of key and keyBase64
          {"text":"a","text":"b"}        | has "text" twice
          {"key":5}                      | record.key must be a string
          {"base64":"?"}                 | record.base64 is not base64
          {"text":"\\ud800"}             | half of a surrogate pair
          {"value":{"\\udfff":1}}        | half of a surrogate pair
          {"partition":-1}               | record.partition must be a whole number
          {"partition":2147483648}       | record.partition must be a whole number
          {"timestamp":1.5}              | record.timestamp must be a whole number
          {"retracted":true,"value":1}   | record is retracted
          {"headers":{"a":"b"}}          | record.headers must be an array
          {"headers":[{"text":"b"}]}     | record.headers[0] needs the field "name"
          [1]                            | record must be an object
          """)
  void namesWhatIsWrong(String record, String message) {
    assertThatThrownBy(() -> read(record))
        .isInstanceOf(BrokerException.class)
        .hasMessageContaining(message);
  }

  private static String payload(byte[] value) {
    String json =
        new String(
            RecordJson.write(2, 7, new RecordContents(5, null, value, List.of()), false), UTF_8);
    return json.substring(PLACE.length(), json.length() - 1);
  }

  private static ProduceRecord read(String json) {
    return RecordJson.read(JsonValue.parse(bytes(json), "record"));
  }

  private static List<ProduceRecord> readRequest(String value) {
    JsonValue request = JsonValue.parse(bytes("{\"records\":[{\"value\":" + value + "}]}"), "");
    return RecordJson.readAll(request.fields().require("records"));
  }

  private static byte[] bytes(String text) {
    return text.getBytes(UTF_8);
  }
}
