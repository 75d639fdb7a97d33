package dev.millrace.filter;

import dev.millrace.filter.value.ExactNumber;
import dev.millrace.filter.value.RecordValues;
import dev.millrace.filter.value.Type;
import dev.millrace.json.DecodedPayload;
import dev.millrace.json.JsonValue;
import dev.millrace.record.RecordContents;
import dev.millrace.schema.ParsedSchema;
import dev.millrace.schema.SchemaSet;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A record as filters see it. Each part is decoded when a filter first needs it, and kept for the
 * others. Thread-safe without locks: the parts are immutable, and at worst decoded twice.
 */
public final class FilterInput {
  /** The names that an expression can use. */
  enum Variable {
    KEY(Type.ANY),
    VALUE(Type.ANY),
    HEADERS(Type.MAP),
    DELETED(Type.BOOL),
    TIMESTAMP(Type.NUMBER),
    PARTITION(Type.NUMBER),
    OFFSET(Type.NUMBER);

    final Type type;
    final String spelling = name().toLowerCase(Locale.ROOT);

    Variable(Type type) {
      this.type = type;
    }
  }

  private final int partition;
  private final long offset;
  private final RecordContents message;
  private final SchemaSet schemas;
  private @Nullable DecodedPayload decodedKey;
  private @Nullable DecodedPayload decodedValue;
  private @Nullable Object key;
  private @Nullable Object value;
  private @Nullable Object headers;

  public FilterInput(int partition, long offset, RecordContents message) {
    this(partition, offset, message, SchemaSet.NONE);
  }

  public FilterInput(int partition, long offset, RecordContents message, SchemaSet schemas) {
    this.schemas = schemas;
    this.partition = partition;
    this.offset = offset;
    this.message = message;
  }

  /** For a record that was decoded elsewhere. */
  public FilterInput(
      int partition,
      long offset,
      RecordContents message,
      @Nullable DecodedPayload decodedKey,
      @Nullable DecodedPayload decodedValue) {
    this(partition, offset, message);
    this.decodedKey = decodedKey;
    this.decodedValue = decodedValue;
  }

  /** Null unless the key is framed as having a schema. */
  public @Nullable DecodedPayload decodedKey() {
    DecodedPayload known = decodedKey;
    if (known == null) {
      decodedKey = known = schemas.decode(message.key());
    }
    return known;
  }

  /** Null unless the value is framed as having a schema. */
  public @Nullable DecodedPayload decodedValue() {
    DecodedPayload known = decodedValue;
    if (known == null) {
      decodedValue = known = schemas.decode(message.value());
    }
    return known;
  }

  /** Whether the payload is valid JSON. That costs nothing if a filter has looked into it. */
  public boolean hasJsonPayload() {
    byte[] payload = message.value();
    return payload != null && (value instanceof Map || JsonValue.isValid(payload));
  }

  boolean isTombstone() {
    return message.value() == null;
  }

  Object get(Variable variable) {
    return switch (variable) {
      case KEY -> key();
      case VALUE -> value();
      case HEADERS -> headers();
      case DELETED -> isTombstone();
      case TIMESTAMP -> ExactNumber.of(message.timestamp());
      case PARTITION -> ExactNumber.of(partition);
      case OFFSET -> ExactNumber.of(offset);
    };
  }

  private Object key() {
    Object known = key;
    if (known == null) {
      byte[] json = jsonOf(decodedKey());
      key =
          known = json == null ? RecordValues.ofBytes(message.key()) : RecordValues.ofPayload(json);
    }
    return known;
  }

  private Object value() {
    Object known = value;
    if (known == null) {
      value = known = readValue();
    }
    return known;
  }

  private Object readValue() {
    ParsedSchema.Fields fields =
        decodedValue == null
            ? schemas.fieldsOf(message.value(), RecordValues.MAX_PAYLOAD_BYTES)
            : null;
    if (fields != null) {
      return RecordValues.ofFields(fields, () -> jsonOf(decodedValue()));
    }
    byte[] json = jsonOf(decodedValue());
    return RecordValues.ofPayload(json == null ? message.value() : json);
  }

  private static byte @Nullable [] jsonOf(@Nullable DecodedPayload decoded) {
    return decoded == null ? null : decoded.json();
  }

  private Object headers() {
    Object known = headers;
    if (known == null) {
      headers = known = RecordValues.ofHeaders(message.headers());
    }
    return known;
  }
}
