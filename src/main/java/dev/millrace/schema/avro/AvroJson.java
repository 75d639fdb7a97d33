package dev.millrace.schema.avro;

import dev.millrace.json.JsonWriter;
import dev.millrace.schema.DecodeLimits;
import dev.millrace.schema.UndecodableException;
import org.jspecify.annotations.Nullable;

/**
 * Where a payload's JSON goes, held to its limits. Without a writer it only adds up the most that
 * the JSON could take, which is far cheaper.
 */
final class AvroJson {
  /** Of a number or a bracket, with its comma. */
  private static final int MAX_TOKEN_BYTES = 32;

  /** A control character's escape. */
  private static final int MAX_BYTES_PER_CHARACTER = 6;

  private final @Nullable JsonWriter writer;
  private final DecodeLimits limits;
  private long mostBytes;
  private int depth;

  AvroJson(@Nullable JsonWriter writer, DecodeLimits limits) {
    this.writer = writer;
    this.limits = limits;
  }

  void checkLimits() throws UndecodableException {
    limits.check(writer == null ? mostBytes : writer.size(), depth);
  }

  void beginObject() throws UndecodableException {
    enter();
    if (writer != null) {
      writer.beginObject();
    }
  }

  void endObject() {
    depth--;
    if (writer != null) {
      writer.endObject();
    }
  }

  void beginArray() throws UndecodableException {
    enter();
    if (writer != null) {
      writer.beginArray();
    }
  }

  void endArray() {
    depth--;
    if (writer != null) {
      writer.endArray();
    }
  }

  void name(String name) {
    count(name.length());
    if (writer != null) {
      writer.name(name);
    }
  }

  void string(String text) {
    count(text.length());
    if (writer != null) {
      writer.string(text);
    }
  }

  void string(byte[] utf8) {
    count(utf8.length);
    if (writer != null) {
      writer.string(utf8);
    }
  }

  void literal(String json) {
    count(json.length());
    if (writer != null) {
      writer.literal(json);
    }
  }

  void encoded(byte[] json) {
    count(json.length);
    if (writer != null) {
      writer.encoded(json);
    }
  }

  void number(long number) {
    count(0);
    if (writer != null) {
      writer.number(number);
    }
  }

  void real(float number) {
    count(0);
    if (writer != null) {
      writer.real(number);
    }
  }

  void real(double number) {
    count(0);
    if (writer != null) {
      writer.real(number);
    }
  }

  private void enter() throws UndecodableException {
    depth++;
    count(0);
    checkLimits();
  }

  private void count(long characters) {
    mostBytes += MAX_TOKEN_BYTES + MAX_BYTES_PER_CHARACTER * characters;
  }
}
