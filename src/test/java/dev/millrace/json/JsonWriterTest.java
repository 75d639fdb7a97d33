package dev.millrace.json;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class JsonWriterTest {
  /** CSV rows and a pipe's map are stored in this spelling. */
  @Test
  void namesAndStringsHaveOneSpelling() {
    String text = "\b\f\u001f\n\r\t\"\\/é😀";
    String written = "\"\\u0008\\u000c\\u001f\\n\\r\\t\\\"\\\\/é😀\"";
    assertThat(text(new JsonWriter().beginObject().field(text, text).endObject()))
        .isEqualTo("{" + written + ":" + written + "}");
  }

  @Test
  void aLongNameKeepsItsSurrogatePairsWhole() {
    String name = "a" + "😀".repeat(10_000);
    assertThat(text(new JsonWriter().beginObject().field(name, 1).endObject()))
        .isEqualTo("{\"" + name + "\":1}");
  }

  @Test
  void copiedJsonGetsItsCommasAndCountsTowardsTheSize() {
    byte[] value = "{\n\"a\": 1.50}".getBytes(UTF_8);
    var json = new JsonWriter().beginArray().number(1).embed(value, 0, value.length);
    json.encoded("[]".getBytes(UTF_8)).literal("1e400").endArray();
    String expected = "[1,{\"a\": 1.50},[],1e400]";
    assertThat(json.size()).isEqualTo(expected.length());
    assertThat(text(json)).isEqualTo(expected);
  }

  @Test
  void whatIsOpenStaysOpen() {
    assertThat(text(new JsonWriter().beginObject().name("records").beginArray()))
        .isEqualTo("{\"records\":[");
  }

  private static String text(JsonWriter json) {
    return new String(json.toBytes(), UTF_8);
  }
}
