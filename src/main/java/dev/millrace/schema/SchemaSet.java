package dev.millrace.schema;

import dev.millrace.json.DecodedPayload;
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
    int id = hasRegistry ? Framing.idOf(payload) : Framing.NO_ID;
    if (payload == null || id == Framing.NO_ID) {
      return null;
    }
    ParsedSchema schema = schemas.get(id);
    if (schema == null) {
      return new DecodedPayload(
          id, null, null, null, unusable.getOrDefault(id, "No schema has the id " + id));
    }
    String type = schema.type().name();
    try {
      ParsedSchema.Decoded decoded = schema.decode(payload, Framing.BYTES);
      return new DecodedPayload(id, type, decoded.message(), decoded.json(), null);
    } catch (UndecodableException wrong) {
      return new DecodedPayload(
          id, type, null, null, "It does not fit schema " + id + ": " + wrong.getMessage());
    }
  }
}
