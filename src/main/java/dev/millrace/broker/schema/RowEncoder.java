package dev.millrace.broker.schema;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.json.JsonValue;
import dev.millrace.json.JsonWriter;
import dev.millrace.model.BrokerException;
import dev.millrace.schema.ParsedSchema;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Encodes a table's row, whose cells are all text. A cell that the schema refuses as text is tried
 * once more: an empty one as left out, and any other as the JSON that it spells.
 */
final class RowEncoder {
  private RowEncoder() {}

  /** {@code row} is an object of cells, or a key's single cell. It was parsed with this path. */
  static byte[] encode(ParsedSchema schema, @Nullable String message, JsonValue row, String path) {
    JsonValue attempt = row;
    while (true) {
      try {
        return schema.encode(attempt, message);
      } catch (BrokerException refusal) {
        byte[] next =
            attempt.isObject()
                ? retype(attempt, String.valueOf(refusal.getMessage()))
                : spelledBy(attempt);
        if (next == null) {
          throw refusal;
        }
        attempt = JsonValue.parse(next, path);
      }
    }
  }

  /** Null if the cell that the refusal names has no other reading. */
  private static byte @Nullable [] retype(JsonValue row, String refusal) {
    var json = new JsonWriter().beginObject();
    boolean isChanged = false;
    for (Map.Entry<String, JsonValue> field : row.fields().all().entrySet()) {
      JsonValue cell = field.getValue();
      boolean isRefused =
          cell.isString() && refusal.startsWith(String.valueOf(cell.refuse("").getMessage()));
      byte[] spelled = isRefused ? spelledBy(cell) : null;
      boolean isLeftOut = isRefused && cell.string().isBlank();
      isChanged |= isLeftOut || spelled != null;
      if (!isLeftOut) {
        json.name(field.getKey()).encoded(spelled != null ? spelled : cell.source());
      }
    }
    return isChanged ? json.endObject().toBytes() : null;
  }

  /** Never a string, so that each cell is tried at most twice. */
  private static byte @Nullable [] spelledBy(JsonValue cell) {
    String text = cell.isString() ? cell.string().strip() : "";
    // Spreadsheets write these in capitals.
    byte[] json =
        (text.matches("(?i)true|false") ? text.toLowerCase(Locale.ROOT) : text).getBytes(UTF_8);
    return !text.startsWith("\"") && JsonValue.isValid(json) ? json : null;
  }
}
