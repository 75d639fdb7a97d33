package dev.millrace.client;

import io.vertx.core.buffer.Buffer;
import io.vertx.core.json.JsonObject;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A record that was read. */
public interface StoredRecord {
  /**
   * Unique, also across topics of the same name. Use it to recognise a record that is delivered
   * again.
   */
  String id();

  String topic();

  int partition();

  long offset();

  Instant timestamp();

  @Nullable Buffer key();

  /** Null for a tombstone. */
  @Nullable Buffer value();

  List<Header> headers();

  /** The key as UTF-8. */
  default @Nullable String keyText() {
    Buffer key = key();
    return key == null ? null : key.toString();
  }

  /** The value as UTF-8. */
  default @Nullable String text() {
    Buffer value = value();
    return value == null ? null : value.toString();
  }

  /**
   * The value as a JSON object. Throws Vert.x's {@code DecodeException} if it is something else.
   */
  default @Nullable JsonObject json() {
    Buffer value = value();
    return value == null ? null : new JsonObject(value);
  }

  /** The last header of this name, as UTF-8. */
  default @Nullable String header(String name) {
    String text = null;
    for (Header header : headers()) {
      if (header.name().equals(name)) {
        text = header.text();
      }
    }
    return text;
  }
}
