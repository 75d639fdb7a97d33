package dev.millrace.schema;

import dev.millrace.json.DecodedPayload;
import dev.millrace.record.SchemaFraming;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The schemas of some records, looked up beforehand so that decoding never waits. Immutable.
 *
 * @param unusable by id, why a registered schema cannot be parsed
 * @param hasRegistry false if nobody uses schemas here, so that bytes which only look framed are
 *     left as they are
 */
public record SchemaSet(
    Map<Integer, ParsedSchema> schemas, Map<Integer, String> unusable, boolean hasRegistry) {
  public static final SchemaSet NONE = new SchemaSet(Map.of(), Map.of(), false);

  /** Null if the payload is not framed. */
  public @Nullable DecodedPayload decode(byte @Nullable [] payload) {
    int id = idOf(payload);
    if (payload == null || id == SchemaFraming.NO_ID) {
      return null;
    }
    ParsedSchema schema = schemas.get(id);
    if (schema == null) {
      return DecodedPayload.failed(whyMissing(id));
    }
    try {
      ParsedSchema.Decoded decoded = schema.decode(payload, SchemaFraming.BYTES);
      return new DecodedPayload(id, schema.type().name(), decoded.message(), decoded.json(), null);
    } catch (UndecodableException wrong) {
      return DecodedPayload.failed("It does not fit schema " + id + ": " + wrong.getMessage());
    }
  }

  /**
   * See {@link ParsedSchema#fieldsOf}. Null too if the JSON might be longer than {@code maxBytes}.
   */
  public ParsedSchema.@Nullable Fields fieldsOf(byte @Nullable [] payload, int maxBytes) {
    int id = idOf(payload);
    if (payload == null
        || id == SchemaFraming.NO_ID
        || DecodeLimits.of(payload).maxJsonBytes() > maxBytes) {
      return null;
    }
    ParsedSchema schema = schemas.get(id);
    return schema == null ? null : schema.fieldsOf(payload, SchemaFraming.BYTES);
  }

  /** As {@link #decode}, for a reader who wants the bytes. */
  public @Nullable DecodedPayload leaveEncoded(byte @Nullable [] payload) {
    return idOf(payload) == SchemaFraming.NO_ID ? null : DecodedPayload.LEFT_ENCODED;
  }

  public String whyMissing(int id) {
    return unusable.getOrDefault(id, "No schema has the id " + id);
  }

  /** Whether the registry has the id. */
  public boolean has(int id) {
    return schemas.containsKey(id) || unusable.containsKey(id);
  }

  public SchemaSet plus(SchemaSet other) {
    Map<Integer, ParsedSchema> allSchemas = new HashMap<>(other.schemas);
    allSchemas.putAll(schemas);
    Map<Integer, String> allUnusable = new HashMap<>(other.unusable);
    allUnusable.putAll(unusable);
    return new SchemaSet(allSchemas, allUnusable, hasRegistry || other.hasRegistry);
  }

  private int idOf(byte @Nullable [] payload) {
    return hasRegistry ? SchemaFraming.idOf(payload) : SchemaFraming.NO_ID;
  }
}
