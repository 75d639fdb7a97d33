package dev.millrace.audit;

import dev.millrace.json.JsonWriter;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Encodes an event as one line of JSON, of a bounded size whatever a client has sent. */
final class EntryFormat {
  private static final int VERSION = 1;

  /** The longest group id, after its kind. */
  private static final int MAX_TEXT_CHARS = 1040;

  /** More than all of a topic's settings take, so that padding cannot push one of them out. */
  private static final int MAX_CHANGE_DETAIL_BYTES = 256 << 10;

  private static final int MAX_OTHER_DETAIL_BYTES = 1 << 10;

  /** What JSON leaves unescaped, and would end a line or steer a terminal; and half characters. */
  private static final Pattern UNPRINTABLE =
      Pattern.compile("[\\x7f-\\x9f\\u2028-\\u202e\\u2066-\\u2069\\p{Cs}]");

  private final JsonWriter json = new JsonWriter();
  private final int maxBytes;
  private boolean isTruncated;

  private EntryFormat(int maxBytes) {
    this.maxBytes = maxBytes;
  }

  /** The event's own fields, as a JSON object. */
  static byte[] fields(AuditEvent event, boolean isChange) {
    return new EntryFormat(isChange ? MAX_CHANGE_DETAIL_BYTES : MAX_OTHER_DETAIL_BYTES)
        .write(event);
  }

  /** An entry that stands for {@code count} events, the last of which had these fields. */
  static byte[] entry(long timeMs, int node, byte[] fields, long count) {
    byte[] head = new JsonWriter().beginObject().field("time", timeMs).toBytes();
    byte[] tail =
        new JsonWriter()
            .beginObject()
            .field("count", count)
            .field("node", node)
            .field("version", VERSION)
            .endObject()
            .toBytes();
    return ByteBuffer.allocate(head.length + fields.length - 1 + tail.length)
        .put(head)
        .put((byte) ',')
        .put(fields, 1, fields.length - 2)
        .put((byte) ',')
        .put(tail, 1, tail.length - 1)
        .array();
  }

  static String clip(String text) {
    return text.length() > MAX_TEXT_CHARS ? text.substring(0, MAX_TEXT_CHARS) + "..." : text;
  }

  private byte[] write(AuditEvent event) {
    json.beginObject()
        .field("user", printableOrNull(event.user()))
        .field("address", event.address().isEmpty() ? null : printable(event.address()))
        .field("action", event.action())
        .field("resource", printable(event.resource()))
        .field("allowed", event.outcome() != Outcome.REFUSED)
        .field("outcome", event.outcome().name().toLowerCase(Locale.ROOT));
    if (event.error() != null) {
      json.field("error", event.error().name());
    }
    if (!event.detail().isEmpty()) {
      json.name("detail");
      writeValue(event.detail(), json.size() + maxBytes);
    }
    if (isTruncated) {
      json.field("truncated", true);
    }
    return json.endObject().toBytes();
  }

  private void writeValue(@Nullable Object value, int endBytes) {
    if (value instanceof Map<?, ?> map) {
      json.beginObject();
      for (var field : map.entrySet()) {
        if (hasRoom(endBytes)) {
          json.name(printable(String.valueOf(field.getKey())));
          writeValue(field.getValue(), endBytes);
        }
      }
      json.endObject();
    } else if (value instanceof Collection<?> items) {
      json.beginArray();
      for (Object item : items) {
        if (hasRoom(endBytes)) {
          writeValue(item, endBytes);
        }
      }
      json.endArray();
    } else if (value == null || value instanceof Boolean || value instanceof Number) {
      boolean isJson = !(value instanceof Double real) || Double.isFinite(real);
      json.literal(isJson ? String.valueOf(value) : "null");
    } else {
      json.string(printable(value.toString()));
    }
  }

  private boolean hasRoom(int endBytes) {
    isTruncated |= json.size() >= endBytes;
    return !isTruncated;
  }

  private static @Nullable String printableOrNull(@Nullable String text) {
    return text == null ? null : printable(text);
  }

  private static String printable(String text) {
    return UNPRINTABLE.matcher(clip(text)).replaceAll("\uFFFD");
  }
}
