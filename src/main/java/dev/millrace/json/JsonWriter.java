package dev.millrace.json;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.Collection;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Writes JSON on one line, straight from and to bytes, and puts the commas in. */
public final class JsonWriter {
  private byte[] bytes;
  private int size;
  private boolean needsComma;

  public JsonWriter() {
    this(128);
  }

  public JsonWriter(int expectedBytes) {
    bytes = new byte[expectedBytes];
  }

  public JsonWriter beginObject() {
    return open('{');
  }

  public JsonWriter endObject() {
    return close('}');
  }

  public JsonWriter beginArray() {
    return open('[');
  }

  public JsonWriter endArray() {
    return close(']');
  }

  public JsonWriter name(String name) {
    string(name).put(':');
    needsComma = false;
    return this;
  }

  public JsonWriter field(String name, @Nullable String text) {
    return text == null ? name(name).literal("null") : name(name).string(text);
  }

  public JsonWriter field(String name, long number) {
    return name(name).number(number);
  }

  public JsonWriter field(String name, boolean value) {
    return name(name).literal(String.valueOf(value));
  }

  /** An object from each partition to its offset. */
  public JsonWriter offsets(String name, Map<Integer, Long> offsets) {
    return name(name).offsets(offsets);
  }

  public JsonWriter offsets(Map<Integer, Long> offsets) {
    beginObject();
    offsets.forEach((partition, offset) -> field(partition.toString(), offset));
    return endObject();
  }

  public JsonWriter numbers(String name, Collection<Integer> numbers) {
    name(name).beginArray();
    numbers.forEach(this::number);
    return endArray();
  }

  /** An array with one object for each item, whose fields {@code writeFields} writes. */
  public <T> JsonWriter objects(String name, Iterable<T> items, Consumer<T> writeFields) {
    name(name).beginArray();
    for (T item : items) {
      beginObject();
      writeFields.accept(item);
      endObject();
    }
    return endArray();
  }

  public JsonWriter number(long number) {
    return literal(Long.toString(number));
  }

  public JsonWriter string(String text) {
    return string(text.getBytes(UTF_8));
  }

  /** The bytes must be valid UTF-8. */
  JsonWriter string(byte[] utf8) {
    open('"');
    int plainFrom = 0;
    for (int at = 0; at < utf8.length; at++) {
      byte next = utf8[at];
      if (next == '"' || next == '\\' || (next >= 0 && next < ' ')) {
        put(utf8, plainFrom, at);
        putEscaped(next);
        plainFrom = at + 1;
      }
    }
    put(utf8, plainFrom, utf8.length);
    return close('"');
  }

  /**
   * Copies JSON that is known to be valid, leaving out its line breaks. They can only stand between
   * tokens there, next to punctuation or at either end.
   */
  public JsonWriter embed(byte[] json, int from, int to) {
    separate();
    int plainFrom = from;
    for (int at = from; at < to; at++) {
      if (json[at] == '\n' || json[at] == '\r') {
        put(json, plainFrom, at);
        plainFrom = at + 1;
      }
    }
    put(json, plainFrom, to);
    needsComma = true;
    return this;
  }

  /** Copies a value that another of these has written. */
  public JsonWriter encoded(byte[] json) {
    separate();
    put(json, 0, json.length);
    needsComma = true;
    return this;
  }

  public int size() {
    return size;
  }

  public byte[] toBytes() {
    return Arrays.copyOf(bytes, size);
  }

  private JsonWriter literal(String ascii) {
    return embed(ascii.getBytes(US_ASCII), 0, ascii.length());
  }

  private void putEscaped(byte special) {
    put('\\');
    switch (special) {
      case '"', '\\' -> put((char) special);
      case '\n' -> put('n');
      case '\r' -> put('r');
      case '\t' -> put('t');
      default -> {
        put('u');
        for (int shift = 12; shift >= 0; shift -= 4) {
          put(Character.forDigit((special >> shift) & 0xf, 16));
        }
      }
    }
  }

  private JsonWriter open(char symbol) {
    separate();
    put(symbol);
    needsComma = false;
    return this;
  }

  private JsonWriter close(char symbol) {
    put(symbol);
    needsComma = true;
    return this;
  }

  private void separate() {
    if (needsComma) {
      put(',');
    }
  }

  private void put(char ascii) {
    reserve(1);
    bytes[size++] = (byte) ascii;
  }

  private void put(byte[] source, int from, int to) {
    reserve(to - from);
    System.arraycopy(source, from, bytes, size, to - from);
    size += to - from;
  }

  private void reserve(int more) {
    if (more > bytes.length - size) {
      bytes = Arrays.copyOf(bytes, Math.max(size + more, size + size / 2) + 16);
    }
  }
}
