package dev.millrace.filter;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.json.JsonValue;
import dev.millrace.record.RecordContents;
import dev.millrace.record.SchemaFraming;
import dev.millrace.schema.ParsedSchema;
import dev.millrace.schema.SchemaSet;
import dev.millrace.schema.SchemaSource;
import dev.millrace.schema.SchemaType;
import dev.millrace.schema.parse.SchemaParser;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A filter decodes only the fields of an Avro record that it names, which must change no result.
 */
class SchemaFilterTest {
  private static final String TEXT =
      """
      {"type":"record","name":"R","fields":[{"name":"n","type":"double"},{"name":"none","type":"null"},
        {"name":"day","type":{"type":"int","logicalType":"date"}},
        {"name":"map","type":{"type":"map","values":"long"}},{"name":"text","type":"string"}]}""";
  private static final String VALUE =
      "{\"n\":0.1,\"none\":null,\"day\":\"2026-01-31\",\"map\":{\"a\":1},\"text\":\"x\"}";
  private static final ParsedSchema SCHEMA =
      SchemaParser.parse(new SchemaSource(SchemaType.AVRO, TEXT, List.of()), true);

  @ParameterizedTest
  @ValueSource(
      strings = {
        "value.n == 0.1",
        "value.n > 0 && value.n < 1",
        "value.none == null && has(value.none) && !has(value.other)",
        "value.n == 0.1 && value.none == null && value.day == '2026-01-31' && value.map.a == 1 && value.text == 'x'",
        "'text' in value && size(value) == 5 && value['text'] == 'x'"
      })
  void aFilterMatchesOnlyIfTheWholeRecordDecodes(String expression) {
    byte[] sound =
        SchemaFraming.frame(
            1, SCHEMA.encode(JsonValue.parse(VALUE.getBytes(UTF_8), "value"), null));
    byte[] notUtf8 = sound.clone();
    notUtf8[notUtf8.length - 1] = (byte) 0xff;

    assertThat(matches(expression, sound)).isTrue();
    assertThat(matches(expression, notUtf8)).isFalse();
    assertThat(matches(expression, Arrays.copyOf(sound, sound.length + 1))).isFalse();
  }

  private static boolean matches(String expression, byte[] value) {
    var schemas = new SchemaSet(Map.of(1, SCHEMA), Map.of(), true);
    return Filter.compile(expression)
            .test(new FilterInput(0, 0, new RecordContents(0, null, value, List.of()), schemas))
        == Filter.Result.MATCH;
  }
}
