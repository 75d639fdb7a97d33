package dev.millrace.schema.avro;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.json.JsonValue;
import dev.millrace.json.JsonWriter;
import dev.millrace.json.RecordJson;
import dev.millrace.model.BrokerException;
import dev.millrace.schema.InvalidSchemaException;
import dev.millrace.schema.ParsedSchema;
import dev.millrace.schema.SchemaSource;
import dev.millrace.schema.SchemaType;
import dev.millrace.schema.UndecodableException;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.NameValidator;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** An Avro schema. */
public final class AvroSchema implements ParsedSchema {
  private final Schema schema;
  private final String canonicalText;
  private final AvroType type;
  private final @Nullable AvroFields fields;

  private AvroSchema(Schema schema, String canonicalText) {
    this.schema = schema;
    this.canonicalText = canonicalText;
    var types = new AvroTypes();
    type = types.of(schema);
    fields =
        schema.getType() == Schema.Type.RECORD ? new AvroFields(schema.getFields(), types) : null;
  }

  public static ParsedSchema parse(SchemaSource source, boolean isNew) {
    try {
      JsonValue json = JsonValue.parse(source.text().getBytes(UTF_8), "The schema");
      var parser =
          new Schema.Parser(isNew ? NameValidator.UTF_VALIDATOR : NameValidator.NO_VALIDATION)
              .setValidateDefaults(false);
      source.imports().forEach(each -> parser.parse(each.text()));
      Schema schema = parser.setValidateDefaults(isNew).parse(source.text());
      // Avro's own text would spell out the types that are imported.
      return new AvroSchema(
          schema,
          source.imports().isEmpty() ? schema.toString() : new String(json.compact(false), UTF_8));
    } catch (AvroRuntimeException | BrokerException | IllegalArgumentException wrong) {
      throw new InvalidSchemaException(String.valueOf(wrong.getMessage()));
    } catch (NullPointerException undefined) {
      // Avro's way to say so of a name at the top level.
      throw new InvalidSchemaException("The schema names a type that is not defined");
    }
  }

  @Override
  public SchemaType type() {
    return SchemaType.AVRO;
  }

  @Override
  public String canonicalText() {
    return canonicalText;
  }

  @Override
  public String normalizedText() {
    return new String(JsonValue.parse(canonicalText.getBytes(UTF_8), "").compact(true), UTF_8);
  }

  @Override
  public List<String> problemsReading(ParsedSchema writer) {
    return AvroCompatibility.problems(schema, ((AvroSchema) writer).schema);
  }

  @Override
  public Decoded decode(byte[] payload, int from) throws UndecodableException {
    if (isBareBytes()) {
      byte[] bytes = Arrays.copyOfRange(payload, from, payload.length);
      return new Decoded(
          new JsonWriter().string(Base64.getEncoder().encode(bytes)).toBytes(), null);
    }
    return new Decoded(AvroInput.decode(payload, from, payload.length, type), null);
  }

  @Override
  public @Nullable Fields fieldsOf(byte[] payload, int from) {
    return fields == null ? null : fields.find(payload, from);
  }

  @Override
  public byte[] encode(JsonValue value, @Nullable String message) {
    if (message != null) {
      throw value.refuse("has an Avro schema, and only Protobuf has a message to choose");
    }
    return isBareBytes() ? RecordJson.decodeBase64(value) : AvroOutput.writeWhole(type, value);
  }

  /** Confluent's serializers write these without their length. */
  private boolean isBareBytes() {
    return schema.getType() == Schema.Type.BYTES && schema.getLogicalType() == null;
  }
}
