package dev.millrace.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Utf8;
import dev.millrace.record.Batch;
import dev.millrace.record.Header;
import dev.millrace.record.ProduceRecord;
import dev.millrace.record.RecordContents;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Converts records to and from JSON. Its output is valid input. */
public final class RecordJson {
  private static final int BYTES_AROUND_PAYLOAD = 160;

  private RecordJson() {}

  /** One line. With {@code raw}, a payload that is JSON comes as text like any other. */
  public static byte[] write(int partition, long offset, RecordContents message, boolean raw) {
    byte[] value = message.value();
    var json = new JsonWriter(BYTES_AROUND_PAYLOAD + (value == null ? 0 : value.length));
    json.beginObject()
        .field("partition", partition)
        .field("offset", offset)
        .field("timestamp", message.timestamp());
    return writeContents(json, message, raw);
  }

  /** One line, with only the fields that the record has. */
  public static byte[] write(ProduceRecord record) {
    var json = new JsonWriter().beginObject();
    if (record.partition() != null) {
      json.field("partition", record.partition());
    }
    if (record.timestamp() != null) {
      json.field("timestamp", record.timestamp());
    }
    var message =
        new RecordContents(Batch.NO_TIMESTAMP, record.key(), record.value(), record.headers());
    return writeContents(json, message, embeddingChanges(record.value()));
  }

  /** One line that {@link #read} gives back byte for byte, if need be by way of text. */
  public static byte[] writeExactly(int partition, long offset, RecordContents message) {
    return write(partition, offset, message, embeddingChanges(message.value()));
  }

  /** Line breaks are lost when a value is written, and outer white space when it is parsed. */
  private static boolean embeddingChanges(byte @Nullable [] value) {
    for (int at = 0; value != null && at < value.length; at++) {
      boolean isOuter = at == 0 || at == value.length - 1;
      if (value[at] == '\n' || value[at] == '\r' || (isOuter && value[at] <= ' ')) {
        return true;
      }
    }
    return false;
  }

  private static byte[] writeContents(JsonWriter json, RecordContents message, boolean raw) {
    byte[] value = message.value();
    writeBytes(json, message.key(), "key", "keyBase64");
    if (value != null && !raw && JsonValue.isValid(value)) {
      json.name("value").embed(value, 0, value.length);
    } else {
      writeBytes(json, value, "text", "base64");
    }
    if (!message.headers().isEmpty()) {
      json.objects(
          "headers",
          message.headers(),
          header ->
              writeBytes(json.field("name", header.name()), header.value(), "text", "base64"));
    }
    return json.endObject().toBytes();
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
                "id");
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
    return new ProduceRecord(
        fields.find("partition").map(at -> (int) at.wholeNumber(0, Integer.MAX_VALUE)).orElse(null),
        fields
            .find("timestamp")
            .map(at -> at.wholeNumber(Batch.NO_TIMESTAMP, Long.MAX_VALUE))
            .orElse(null),
        readBytes(fields, "key", "keyBase64"),
        value == null ? payload : value.source(),
        fields.find("headers").map(RecordJson::readHeaders).orElse(List.of()));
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

  private static void writeBytes(
      JsonWriter json, byte @Nullable [] bytes, String textName, String base64Name) {
    if (bytes == null) {
      return;
    }
    if (Utf8.isWellFormed(bytes)) {
      json.name(textName).string(bytes);
    } else {
      json.name(base64Name).string(Base64.getEncoder().encode(bytes));
    }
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

  private static byte[] decodeBase64(JsonValue encoded) {
    try {
      return Base64.getDecoder().decode(encoded.string());
    } catch (IllegalArgumentException wrong) {
      throw encoded.refuse("is not base64");
    }
  }
}
