package dev.millrace.fuzz;

import static dev.millrace.fuzz.Records.utf8;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.json.DecodedPayload;
import dev.millrace.json.JsonValue;
import dev.millrace.record.SchemaFraming;
import dev.millrace.schema.DecodeLimits;
import dev.millrace.schema.ParsedSchema;
import dev.millrace.schema.SchemaSet;
import dev.millrace.schema.SchemaSource;
import dev.millrace.schema.SchemaType;
import dev.millrace.schema.parse.SchemaParser;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Any bytes as a key or value, where schemas of each format are registered. */
final class SchemasTarget implements Target {
  private final Map<Integer, ParsedSchema> byId = new HashMap<>();
  private final List<byte[]> seeds = new ArrayList<>();
  private final SchemaSet schemas;

  SchemasTarget() {
    for (SchemaSamples.Sample sample : SchemaSamples.ALL) {
      add(sample.type(), sample.schema(), sample.values());
    }
    schemas = new SchemaSet(byId, Map.of(), true);
  }

  private void add(SchemaType type, String text, List<String> values) {
    ParsedSchema schema = SchemaParser.parse(new SchemaSource(type, text, List.of()), true);
    int id = byId.size() + 1;
    byId.put(id, schema);
    for (String value : values) {
      byte[] body = schema.encode(JsonValue.parse(utf8(value), "value"), null);
      seeds.add(SchemaFraming.frame(id, body));
    }
  }

  @Override
  public List<byte[]> seeds() {
    return seeds;
  }

  @Override
  public void run(Choices input) throws IOException {
    byte[] payload = input.rest();
    int id = payload.length >= 5 && payload[0] == 0 ? ByteBuffer.wrap(payload).getInt(1) : 0;
    DecodedPayload decoded = schemas.decode(payload);
    assertEquals(id > 0, decoded != null);
    if (decoded == null) {
      return;
    }
    byte[] json = decoded.json();
    ParsedSchema.Fields fields = schemas.fieldsOf(payload, Integer.MAX_VALUE);
    if (json == null) {
      assertNull(fields);
      String reason = Objects.requireNonNull(decoded.error());
      assertFalse(reason.endsWith(": null"), reason);
      assertEquals(byId.containsKey(id), reason.startsWith("It does not fit"), reason);
      return;
    }
    assertNull(decoded.error());
    assertNotNull(decoded.type());
    assertEquals(id, decoded.schemaId());
    String text = new String(json, UTF_8);
    assertTrue(Jackson.accepts(json, JsonValue.MAX_DEPTH), text);
    assertTrue(text.indexOf('\n') < 0 && text.indexOf('\r') < 0, text);
    assertTrue(json.length <= DecodeLimits.of(payload).maxJsonBytes(), "the JSON is too long");
    if (fields != null) {
      for (Map.Entry<String, JsonNode> field : Jackson.tree(json).properties()) {
        assertEquals(field.getValue(), Jackson.tree(fields.json(field.getKey())));
      }
    }
  }
}
