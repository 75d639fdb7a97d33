package dev.millrace.fuzz;

import static dev.millrace.fuzz.Oracles.BAD_REQUEST;
import static dev.millrace.fuzz.Oracles.unlessRefused;
import static dev.millrace.fuzz.Records.utf8;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.json.JsonSyntaxError;
import dev.millrace.json.JsonValue;
import dev.millrace.json.RecordJson;
import dev.millrace.model.BrokerException;
import dev.millrace.record.Header;
import dev.millrace.record.ProduceRecord;
import dev.millrace.record.RecordContents;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** Any bytes as JSON, as a record in JSON, and as a stored payload on its way to a browser. */
final class JsonTarget implements Target {
  @Override
  public List<byte[]> seeds() {
    List<byte[]> seeds = new ArrayList<>();
    Records.SAMPLES.forEach(sample -> seeds.add(RecordJson.write(1, 2, sample, false)));
    seeds.add(utf8(" [-0.5e+3, 9223372036854775807, true, false, null,\r\n{}] "));
    seeds.add(utf8("\"\\ud83d\\ude00 😀 € \\b\\f\\n\\r\\t\\/\\\\\\\"\""));
    seeds.add(utf8("[".repeat(JsonValue.MAX_DEPTH) + "]".repeat(JsonValue.MAX_DEPTH)));
    return seeds;
  }

  @Override
  public void run(Choices input) throws IOException {
    byte[] bytes = input.rest();
    boolean isJson = Jackson.accepts(bytes, JsonValue.MAX_DEPTH);
    assertEquals(isJson, JsonValue.isValid(bytes));
    JsonSyntaxError.find(bytes)
        .ifPresent(fault -> assertTrue(!isJson && fault.at() <= bytes.length));
    JsonValue value = unlessRefused(BAD_REQUEST, () -> JsonValue.parse(bytes, "record"));
    if (value == null) {
      assertFalse(isJson);
    } else {
      if (!repeatsAName(value)) {
        assertSame(Jackson.tree(bytes), value);
      }
      ProduceRecord draft = unlessRefused(BAD_REQUEST, () -> RecordJson.read(value));
      if (draft != null) {
        assertEquals(contents(draft), contents(read(RecordJson.write(draft))));
      }
    }
    checkServed(bytes, isJson);
  }

  private static void checkServed(byte[] payload, boolean isJson) throws IOException {
    var header = new Header(new String(payload, UTF_8), payload);
    var message = new RecordContents(5, payload, payload, List.of(header));
    var sent = new ProduceRecord(1, 5L, payload, payload, message.headers());
    assertEquals(contents(sent), contents(read(RecordJson.writeExactly(1, 2, message))));
    byte[] line = RecordJson.write(1, 2, message, false);
    assertTrue(new String(line, UTF_8).chars().noneMatch(c -> c == '\n' || c == '\r'));
    assertEquals(isJson ? Jackson.tree(payload) : null, Jackson.tree(line).get("value"));
    boolean isUtf8 = Arrays.equals(payload, utf8(new String(payload, UTF_8)));
    assertEquals(isUtf8, Jackson.tree(line).has("key"));
    assertArrayEquals(payload, read(line).key());
  }

  private static void assertSame(JsonNode expected, JsonValue value) throws IOException {
    assertEquals(expected.isNull(), value.isNull());
    if (expected.isObject()) {
      Map<String, JsonValue> fields = value.fields().all();
      assertEquals(expected.size(), fields.size());
      for (Map.Entry<String, JsonValue> field : fields.entrySet()) {
        assertSame(expected.get(field.getKey()), field.getValue());
      }
    } else if (expected.isArray()) {
      List<JsonValue> items = value.items();
      assertEquals(expected.size(), items.size());
      for (int i = 0; i < items.size(); i++) {
        assertSame(expected.get(i), items.get(i));
      }
    } else {
      assertEquals(expected, Jackson.tree(value.source()));
      assertEquals(expected.textValue(), unlessRefused(BAD_REQUEST, value::string));
      assertEquals(
          expected.isBoolean() ? expected.booleanValue() : null,
          unlessRefused(BAD_REQUEST, value::bool));
      assertEquals(
          expected.isIntegralNumber() && expected.canConvertToLong() ? expected.longValue() : null,
          unlessRefused(BAD_REQUEST, () -> value.wholeNumber(Long.MIN_VALUE, Long.MAX_VALUE)));
    }
  }

  /** Jackson takes the last, and Millrace refuses. */
  private static boolean repeatsAName(JsonValue value) {
    try {
      return value.isObject()
          ? value.fields().all().values().stream().anyMatch(JsonTarget::repeatsAName)
          : value.isArray() && value.items().stream().anyMatch(JsonTarget::repeatsAName);
    } catch (BrokerException refusal) {
      assertTrue(refusal.getMessage().endsWith(" twice"), refusal::getMessage);
      return true;
    }
  }

  private static ProduceRecord read(byte[] line) {
    return RecordJson.read(JsonValue.parse(line, "record"));
  }

  private static List<?> contents(ProduceRecord draft) {
    var message = new RecordContents(0, draft.key(), draft.value(), draft.headers());
    return Arrays.asList(draft.partition(), draft.timestamp(), Records.seen(0, message));
  }
}
