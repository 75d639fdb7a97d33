package dev.millrace.json;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.millrace.json.RecordLine.Name;
import dev.millrace.record.Batch;
import dev.millrace.record.Header;
import dev.millrace.record.ProduceRecord;
import dev.millrace.record.RecordContents;
import dev.millrace.record.SchemaChoice;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Converts records to and from JSON. Its output is valid input. */
public final class RecordJson {
  private static final int BYTES_AROUND_PAYLOAD = 160;

  private static final Name PARTITION = new Name("partition");
  private static final Name OFFSET = new Name("offset");
  private static final Name TIMESTAMP = new Name("timestamp");
  private static final Name KEY = new Name("key");
  private static final Name KEY_BASE64 = new Name("keyBase64");
  private static final Name VALUE = new Name("value");
  private static final Name TEXT = new Name("text");
  private static final Name BASE64 = new Name("base64");
  private static final Name HEADERS = new Name("headers");
  private static final Name NAME = new Name("name");
  private static final Name RETRACTED = new Name("retracted");

  private static final Name ID = new Name("id");
  private static final Name TYPE = new Name("type");
  private static final Name ORIGINAL = new Name("original");
  private static final Name MESSAGE = new Name("message");

  /** The fields of a key or a value that is framed as having a schema. */
  private record FramedNames(Name json, Name schema, Name base64, Name error) {}

  private static final FramedNames FRAMED_KEY =
      new FramedNames(KEY, new Name("keySchema"), KEY_BASE64, new Name("keySchemaError"));
  private static final FramedNames FRAMED_VALUE =
      new FramedNames(VALUE, new Name("schema"), BASE64, new Name("schemaError"));

  private RecordJson() {}

  /** One line. With {@code raw}, a payload that is JSON comes as text like any other. */
  public static byte[] write(int partition, long offset, RecordContents message, boolean raw) {
    return writeChecked(partition, offset, message, !raw && isJson(message.value()), null, null);
  }

  /**
   * As {@link #write}, for a caller that knows whether the payload is {@linkplain JsonValue#isValid
   * valid} JSON, and what schemas make of the key and the value if they are framed.
   */
  public static byte[] writeChecked(
      int partition,
      long offset,
      RecordContents message,
      boolean isJson,
      @Nullable DecodedPayload key,
      @Nullable DecodedPayload value) {
    byte[] json = isJson ? JsonWriter.withoutLineBreaks(requireNonNull(message.value())) : null;
    RecordLine line = begin(partition, offset, message, sizeOf(message.value()));
    return writeContents(line, message, json, key, value);
  }

  /** Says that the record's key has left a view, without its payload and headers. */
  public static byte[] writeRetraction(
      int partition, long offset, RecordContents message, @Nullable DecodedPayload key) {
    return writeKey(begin(partition, offset, message, 0), message, key)
        .json(RETRACTED, "true".getBytes(UTF_8))
        .toBytes();
  }

  /** One line, with only the fields that the record has. */
  public static byte[] write(ProduceRecord record) {
    var line = new RecordLine(BYTES_AROUND_PAYLOAD + sizeOf(record.value()));
    if (record.partition() != null) {
      line.number(PARTITION, record.partition());
    }
    if (record.timestamp() != null) {
      line.number(TIMESTAMP, record.timestamp());
    }
    var message =
        new RecordContents(Batch.NO_TIMESTAMP, record.key(), record.value(), record.headers());
    return writeContents(line, message, ifEmbedsExactly(record.value()), null, null);
  }

  /** One line that {@link #read} gives back byte for byte, if need be by way of text. */
  public static byte[] writeExactly(int partition, long offset, RecordContents message) {
    return writeExactly(partition, offset, message, null, null);
  }

  /** Likewise, with what schemas make of the key and the value. */
  public static byte[] writeExactly(
      int partition,
      long offset,
      RecordContents message,
      @Nullable DecodedPayload key,
      @Nullable DecodedPayload decoded) {
    byte[] value = message.value();
    return writeContents(
        begin(partition, offset, message, sizeOf(value)),
        message,
        ifEmbedsExactly(value),
        key,
        decoded);
  }

  /** Line breaks are lost when a value is written, and outer white space when it is parsed. */
  private static byte @Nullable [] ifEmbedsExactly(byte @Nullable [] value) {
    return value != null && new JsonValidator(value, JsonValue.MAX_DEPTH).validateBareLine()
        ? value
        : null;
  }

  private static RecordLine begin(
      int partition, long offset, RecordContents message, int payloadBytes) {
    return new RecordLine(BYTES_AROUND_PAYLOAD + payloadBytes)
        .number(PARTITION, partition)
        .number(OFFSET, offset)
        .number(TIMESTAMP, message.timestamp());
  }

  /** {@code json} is the payload on one line, or null to write it as text or base64. */
  private static byte[] writeContents(
      RecordLine line,
      RecordContents message,
      byte @Nullable [] json,
      @Nullable DecodedPayload key,
      @Nullable DecodedPayload value) {
    writeKey(line, message, key);
    if (value != null) {
      writeFramed(line, FRAMED_VALUE, requireNonNull(message.value()), value);
    } else if (json != null) {
      line.json(VALUE, json);
    } else {
      line.bytes(TEXT, BASE64, message.value());
    }
    if (!message.headers().isEmpty()) {
      line.beginArray(HEADERS);
      for (Header header : message.headers()) {
        line.beginObject()
            .string(NAME, header.name().getBytes(UTF_8))
            .bytes(TEXT, BASE64, header.value())
            .endObject();
      }
      line.endArray();
    }
    return line.toBytes();
  }

  private static RecordLine writeKey(
      RecordLine line, RecordContents message, @Nullable DecodedPayload key) {
    return key == null
        ? line.bytes(KEY, KEY_BASE64, message.key())
        : writeFramed(line, FRAMED_KEY, requireNonNull(message.key()), key);
  }

  private static RecordLine writeFramed(
      RecordLine line, FramedNames names, byte[] stored, DecodedPayload decoded) {
    if (decoded.json() == null) {
      return line.string(names.base64(), Base64.getEncoder().encode(stored))
          .text(names.error(), decoded.error());
    }
    return line.json(names.json(), decoded.json())
        .beginObject(names.schema())
        .number(ID, decoded.schemaId())
        .text(TYPE, decoded.type())
        .text(MESSAGE, decoded.message())
        .text(ORIGINAL, decoded.isAmbiguous() ? Base64.getEncoder().encodeToString(stored) : null)
        .endObject();
  }

  private static boolean isJson(byte @Nullable [] payload) {
    return payload != null && JsonValue.isValid(payload);
  }

  private static int sizeOf(byte @Nullable [] payload) {
    return payload == null ? 0 : payload.length;
  }

  /** Refuses a wrong record by its path and field. */
  public static ProduceRecord read(JsonValue record) {
    JsonFields fields =
        record
            .fields()
            .allow(
                "partition",
                "offset",
                "timestamp",
                "key",
                "keyBase64",
                "value",
                "text",
                "base64",
                "headers",
                "id",
                "retracted",
                "schema",
                "keySchema",
                "schemaError",
                "keySchemaError");
    // Clients add an id to the records that they read. Any other is data that would be lost.
    if (fields.find("id").isPresent() && fields.find("offset").isEmpty()) {
      throw record.refuse("has an \"id\" but no \"offset\"; put your own in key or value");
    }
    byte[] payload = readBytes(fields, "text", "base64");
    // Unlike in other fields, null means something here: the payload is JSON's null.
    JsonValue value = fields.all().get("value");
    if (value != null && payload != null) {
      throw record.refuse("can have only one of value, text and base64");
    }
    if (fields.find("retracted").map(JsonValue::bool).orElse(false)
        && (value != null || payload != null)) {
      throw record.refuse("is retracted, so it stands for a tombstone and can have no payload");
    }
    SchemaChoice keySchema = fields.find("keySchema").map(SchemaChoiceJson::read).orElse(null);
    SchemaChoice valueSchema = fields.find("schema").map(SchemaChoiceJson::read).orElse(null);
    if ((valueSchema != null && payload != null)
        || (keySchema != null && fields.find("keyBase64").isPresent())) {
      throw record.refuse("has a schema, which encodes only what is given as key or value");
    }
    JsonValue key = fields.all().get("key");
    return new ProduceRecord(
        fields.find("partition").map(at -> (int) at.wholeNumber(0, Integer.MAX_VALUE)).orElse(null),
        fields
            .find("timestamp")
            .map(at -> at.wholeNumber(Batch.NO_TIMESTAMP, Long.MAX_VALUE))
            .orElse(null),
        keySchema == null || key == null ? readBytes(fields, "key", "keyBase64") : key.source(),
        value == null ? payload : value.source(),
        fields.find("headers").map(RecordJson::readHeaders).orElse(List.of()),
        keySchema,
        valueSchema);
  }

  public static List<ProduceRecord> readAll(JsonValue records) {
    return records.items().stream().map(RecordJson::read).toList();
  }

  private static List<Header> readHeaders(JsonValue headers) {
    return headers.items().stream()
        .map(header -> header.fields().allow("name", "text", "base64"))
        .map(
            fields ->
                new Header(fields.require("name").string(), readBytes(fields, "text", "base64")))
        .toList();
  }

  private static byte @Nullable [] readBytes(
      JsonFields fields, String textName, String base64Name) {
    Optional<JsonValue> text = fields.find(textName);
    Optional<JsonValue> base64 = fields.find(base64Name);
    if (text.isPresent() && base64.isPresent()) {
      throw fields.object().refuse("can have only one of " + textName + " and " + base64Name);
    }
    return text.map(given -> given.string().getBytes(UTF_8))
        .or(() -> base64.map(RecordJson::decodeBase64))
        .orElse(null);
  }

  /** Refuses a wrong value by its path. */
  public static byte[] decodeBase64(JsonValue encoded) {
    try {
      return Base64.getDecoder().decode(encoded.string());
    } catch (IllegalArgumentException wrong) {
      throw encoded.refuse("is not base64");
    }
  }
}
