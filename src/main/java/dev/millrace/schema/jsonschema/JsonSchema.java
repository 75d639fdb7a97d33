package dev.millrace.schema.jsonschema;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.json.JsonValue;
import dev.millrace.json.JsonWriter;
import dev.millrace.model.BrokerException;
import dev.millrace.schema.InvalidSchemaException;
import dev.millrace.schema.ParsedSchema;
import dev.millrace.schema.SchemaSource;
import dev.millrace.schema.SchemaType;
import dev.millrace.schema.UndecodableException;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A JSON Schema. Its records are JSON already, so only those that are written are validated. */
public final class JsonSchema implements ParsedSchema {
  private final String canonicalText;
  private final Documents documents;
  private final Validator validator;

  private JsonSchema(String canonicalText, Documents documents, Validator validator) {
    this.canonicalText = canonicalText;
    this.documents = documents;
    this.validator = validator;
  }

  public static ParsedSchema parse(SchemaSource source, boolean isNew) {
    try {
      String text = compact(source.text(), false);
      var documents = new Documents(source);
      return new JsonSchema(text, documents, new Validator(documents, isNew));
    } catch (BrokerException notJson) {
      throw new InvalidSchemaException(notJson.getMessage());
    }
  }

  @Override
  public SchemaType type() {
    return SchemaType.JSON;
  }

  @Override
  public String canonicalText() {
    return canonicalText;
  }

  @Override
  public String normalizedText() {
    return compact(canonicalText, true);
  }

  @Override
  public List<String> problemsReading(ParsedSchema writer) {
    return SubsetCheck.problems(documents.root(), ((JsonSchema) writer).documents.root());
  }

  @Override
  public Decoded decode(byte[] payload, int from) throws UndecodableException {
    byte[] json = Arrays.copyOfRange(payload, from, payload.length);
    if (!JsonValue.isValid(json)) {
      throw new UndecodableException(
          "it is not JSON of at most " + JsonValue.MAX_DEPTH + " levels");
    }
    return new Decoded(JsonWriter.withoutLineBreaks(json), null);
  }

  @Override
  public byte[] encode(JsonValue value, @Nullable String message) {
    if (message != null) {
      throw value.refuse("has a JSON Schema, and only Protobuf has a message to choose");
    }
    byte[] json = value.source();
    Validator.Problem problem = validator.check(json);
    if (problem != null) {
      throw value.refuse(problem.path(), problem.reason());
    }
    return json;
  }

  @Override
  public void validate(Decoded decoded) throws UndecodableException {
    Validator.Problem problem = validator.check(decoded.json());
    if (problem != null) {
      throw new UndecodableException("$" + problem.path() + " " + problem.reason());
    }
  }

  private static String compact(String text, boolean sortsNames) {
    return new String(
        JsonValue.parse(text.getBytes(UTF_8), "The schema").compact(sortsNames), UTF_8);
  }
}
