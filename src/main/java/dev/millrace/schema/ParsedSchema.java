package dev.millrace.schema;

import dev.millrace.json.JsonValue;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A schema that is ready for use. Immutable, and any thread may use it. */
public interface ParsedSchema {
  SchemaType type();

  /** The text that the registry stores. It is the same however the schema was laid out. */
  String canonicalText();

  /** As {@link #canonicalText}, and the same too where only an order that means nothing differs. */
  String normalizedText();

  /** What {@code format=serialized} asks for: of Protobuf, its descriptor in base64. */
  default String serializedText() {
    return canonicalText();
  }

  /**
   * Why a reader with this schema could not read all that a writer with the other writes. Each
   * reason names its field. Empty if it can. The other schema is of the same type.
   */
  List<String> problemsReading(ParsedSchema writer);

  /**
   * Decodes the bytes from {@code from} on, which follow the schema's id. The JSON is on one line,
   * and within {@link DecodeLimits}.
   */
  Decoded decode(byte[] payload, int from) throws UndecodableException;

  /**
   * A cheaper way to some fields of what {@link #decode} gives. Null unless that is sure to be an
   * object, and if the format has no such way.
   */
  default @Nullable Fields fieldsOf(byte[] payload, int from) {
    return null;
  }

  /**
   * The bytes that follow the schema's id. What does not fit is refused by {@link
   * JsonValue#refuse}, which names its path.
   *
   * @param message which of a Protobuf schema's messages it is, if not the first
   */
  byte[] encode(JsonValue value, @Nullable String message);

  /** Checks what {@link #decode} leaves out: JSON Schema's readers need no schema. */
  default void validate(Decoded decoded) throws UndecodableException {}

  /** The fields of one payload. */
  interface Fields {
    /** Null if there is no such field. */
    byte @Nullable [] json(String name);
  }

  /** {@code message} is the full name of a Protobuf message. */
  @SuppressWarnings("ArrayRecordComponent") // Carried, never compared.
  record Decoded(byte[] json, @Nullable String message) {}
}
