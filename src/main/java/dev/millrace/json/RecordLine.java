package dev.millrace.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Utf8;
import java.util.Arrays;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/**
 * Builds one record's JSON object. A replay writes millions, and setting up Jackson's generator for
 * each takes longer than all the rest, so that is used only for control characters.
 */
final class RecordLine {
  /** A field's name with its quotes and colon. */
  static final class Name {
    private final byte[] json;

    Name(String name) {
      json = ('"' + name + "\":").getBytes(UTF_8);
    }
  }

  private static final int MAX_NUMBER_BYTES = 20;

  /** A line is built in its thread's buffer unless it is larger, and copied out at its size. */
  private static final ThreadLocal<byte[]> BUFFERS = ThreadLocal.withInitial(() -> new byte[4096]);

  private byte[] bytes = BUFFERS.get();
  private int size;

  RecordLine(int expectedBytes) {
    makeRoom(expectedBytes);
    add('{');
  }

  RecordLine number(Name name, long number) {
    name(name);
    if (number < 0) {
      return add(Long.toString(number).getBytes(UTF_8));
    }
    int digits = 1;
    for (long rest = number; rest >= 10; rest /= 10) {
      digits++;
    }
    makeRoom(MAX_NUMBER_BYTES);
    size += digits;
    long rest = number;
    for (int at = size - 1; at >= size - digits; at--, rest /= 10) {
      bytes[at] = (byte) ('0' + rest % 10);
    }
    return this;
  }

  /** As text if it is UTF-8, else in base64, and not at all if it is null. */
  RecordLine bytes(Name asText, Name asBase64, byte @Nullable [] data) {
    if (data == null) {
      return this;
    }
    return Utf8.isWellFormed(data)
        ? string(asText, data)
        : string(asBase64, Base64.getEncoder().encode(data));
  }

  RecordLine string(Name name, byte[] utf8) {
    name(name);
    int escapes = 0;
    for (byte each : utf8) {
      if (each >= 0 && each < ' ') {
        return add(new JsonWriter(utf8.length + 16).string(utf8).toBytes());
      }
      escapes += each == '"' || each == '\\' ? 1 : 0;
    }
    add('"');
    return (escapes == 0 ? add(utf8) : addEscaped(utf8, escapes)).add('"');
  }

  /** Copies JSON that is known to be valid, and on one line. */
  RecordLine json(Name name, byte[] json) {
    return name(name).add(json);
  }

  RecordLine beginArray(Name name) {
    return name(name).add('[');
  }

  /** Nothing if it is null. */
  RecordLine text(Name name, @Nullable String text) {
    return text == null ? this : string(name, text.getBytes(UTF_8));
  }

  RecordLine beginObject(Name name) {
    return name(name).add('{');
  }

  RecordLine beginObject() {
    return separate().add('{');
  }

  RecordLine endObject() {
    return add('}');
  }

  RecordLine endArray() {
    return add(']');
  }

  /** Ends the record. */
  byte[] toBytes() {
    endObject();
    return Arrays.copyOf(bytes, size);
  }

  /** JSON that is given as text is full of quotes. */
  private RecordLine addEscaped(byte[] utf8, int escapes) {
    makeRoom(utf8.length + escapes);
    byte[] line = bytes;
    int at = size;
    for (byte each : utf8) {
      if (each == '"' || each == '\\') {
        line[at++] = '\\';
      }
      line[at++] = each;
    }
    size = at;
    return this;
  }

  private RecordLine name(Name name) {
    return separate().add(name.json);
  }

  private RecordLine separate() {
    return bytes[size - 1] == '{' || bytes[size - 1] == '[' ? this : add(',');
  }

  private RecordLine add(char symbol) {
    makeRoom(1);
    bytes[size++] = (byte) symbol;
    return this;
  }

  private RecordLine add(byte[] more) {
    makeRoom(more.length);
    System.arraycopy(more, 0, bytes, size, more.length);
    size += more.length;
    return this;
  }

  private void makeRoom(int more) {
    if (more > bytes.length - size) {
      bytes = Arrays.copyOf(bytes, size + more + (size >> 1));
    }
  }
}
