package dev.millrace.json;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;

class JsonValueTest {
  @Test
  void aValueKeepsItsSourceAndPathAtAnyDepth() {
    String inner = "{ \"é😀\" : [ 1.50 , \"\\u00e9\" ] }";
    JsonValue value = parse(" {\"€\":" + "[0, ".repeat(8) + inner + "]".repeat(8) + "}\n");
    value = value.fields().require("€");
    for (int depth = 0; depth < 8; depth++) {
      value = value.items().get(1);
    }
    assertThat(source(value)).isEqualTo(inner);
    List<JsonValue> items = value.fields().require("é😀").items();
    assertThat(items).map(JsonValueTest::source).containsExactly("1.50", "\"\\u00e9\"");
    assertThat(items.get(1).string()).isEqualTo("é");
    assertThatThrownBy(items.get(0)::string)
        .hasMessage("€" + "[1]".repeat(8) + ".é😀[0] must be a string");
  }

  @Test
  void namesNumbersAndStringsMayBeLongerThanJacksonAllowsByDefault() {
    String name = "n".repeat(60_000);
    String number = "9".repeat(2000);
    String text = "t".repeat(20_000_001);
    JsonFields fields = parse("{\"" + name + "\":" + number + ",\"s\":\"" + text + "\"}").fields();
    assertThat(source(fields.require(name))).isEqualTo(number);
    assertThat(fields.require("s").string()).hasSameSizeAs(text);
  }

  @Test
  void tooManyMembersAreRefusedOnlyWhenRead() {
    String full = array("[1]", JsonValue.MAX_MEMBERS);
    String over = array("[1]", JsonValue.MAX_MEMBERS + 2);
    JsonFields fields = parse("{\"over\":" + over + ",\"full\":" + full + "}").fields();
    assertThat(source(fields.require("over"))).isEqualTo(over);
    assertThatThrownBy(fields.require("over")::items)
        .isInstanceOfSatisfying(
            BrokerException.class, e -> assertThat(e.code()).isEqualTo(ErrorCode.MESSAGE_TOO_LARGE))
        .hasMessage("over has more than 100000 entries");
    List<JsonValue> items = fields.require("full").items();
    assertThat(items).hasSize(JsonValue.MAX_MEMBERS);
    assertThat(items.get(items.size() - 1).items().get(0).wholeNumber(0, 1)).isEqualTo(1);
  }

  private static String array(String item, int count) {
    return "[" + String.join(",", Collections.nCopies(count, item)) + "]";
  }

  private static JsonValue parse(String json) {
    return JsonValue.parse(json.getBytes(UTF_8), "");
  }

  private static String source(JsonValue value) {
    return new String(value.source(), UTF_8);
  }
}
