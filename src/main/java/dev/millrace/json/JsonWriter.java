package dev.millrace.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonFactoryBuilder;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.SerializableString;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.core.io.CharacterEscapes;
import com.fasterxml.jackson.core.io.NumberOutput;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.core.util.ByteArrayBuilder;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Collection;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Writes JSON on one line, in UTF-8. It wraps Jackson's generator, to chain calls without checked
 * exceptions and to copy in JSON that is already bytes. {@link #toBytes} ends its use.
 */
public final class JsonWriter {
  /** Some of the output is stored as records' values, so the spelling of escapes is fixed. */
  private static final JsonFactory JSON =
      new JsonFactoryBuilder()
          .characterEscapes(new Escapes())
          .disable(JsonWriteFeature.WRITE_HEX_UPPER_CASE)
          .enable(JsonWriteFeature.COMBINE_UNICODE_SURROGATES_IN_UTF8)
          .disable(StreamWriteFeature.AUTO_CLOSE_CONTENT)
          .build();

  /** Jackson's escapes, except that backspace and form feed are written in hexadecimal. */
  private static final class Escapes extends CharacterEscapes {
    private static final long serialVersionUID = 1L;

    private final int[] codes = standardAsciiEscapesForJSON();

    Escapes() {
      codes['\b'] = ESCAPE_STANDARD;
      codes['\f'] = ESCAPE_STANDARD;
    }

    @Override
    public int[] getEscapeCodesForAscii() {
      return codes;
    }

    @Override
    public @Nullable SerializableString getEscapeSequence(int character) {
      return null;
    }
  }

  private final ByteArrayBuilder output;
  private final JsonGenerator generator;

  public JsonWriter() {
    this(128);
  }

  public JsonWriter(int expectedBytes) {
    output = new ByteArrayBuilder(expectedBytes);
    try {
      generator = JSON.createGenerator(output);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Valid JSON on one line: the same array if it is so already. */
  public static byte[] withoutLineBreaks(byte[] json) {
    for (byte each : json) {
      if (each == '\n' || each == '\r') {
        return new JsonWriter(json.length).embed(json, 0, json.length).toBytes();
      }
    }
    return json;
  }

  public JsonWriter beginObject() {
    try {
      generator.writeStartObject();
      return this;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public JsonWriter endObject() {
    try {
      generator.writeEndObject();
      return this;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public JsonWriter beginArray() {
    try {
      generator.writeStartArray();
      return this;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public JsonWriter endArray() {
    try {
      generator.writeEndArray();
      return this;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public JsonWriter name(String name) {
    try {
      generator.writeFieldName(name);
      return this;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public JsonWriter field(String name, @Nullable String text) {
    return text == null ? name(name).literal("null") : name(name).string(text);
  }

  public JsonWriter field(String name, long number) {
    return name(name).number(number);
  }

  public JsonWriter numberOrNull(String name, @Nullable Number number) {
    return number == null ? field(name, null) : field(name, number.longValue());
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
    try {
      generator.writeNumber(number);
      return this;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The shortest digits that give this number back. NaN and the infinities are strings. */
  public JsonWriter real(double number) {
    return Double.isFinite(number)
        ? literal(NumberOutput.toString(number, true))
        : string(Double.toString(number));
  }

  /** As for a double, so that 0.1f is 0.1. */
  public JsonWriter real(float number) {
    return Float.isFinite(number)
        ? literal(NumberOutput.toString(number, true))
        : string(Float.toString(number));
  }

  public JsonWriter string(String text) {
    return string(text.getBytes(UTF_8));
  }

  /** The bytes must be valid UTF-8. */
  public JsonWriter string(byte[] utf8) {
    try {
      generator.writeUTF8String(utf8, 0, utf8.length);
      return this;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** A number, {@code true}, {@code false} or {@code null}, spelled exactly so. */
  public JsonWriter literal(String json) {
    try {
      generator.writeRawValue(json);
      return this;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * Copies JSON that is known to be valid, leaving out its line breaks. In valid JSON those only
   * stand between tokens, next to punctuation or at either end.
   */
  public JsonWriter embed(byte[] json, int from, int to) {
    beginRawValue();
    int lineStart = from;
    for (int at = from; at < to; at++) {
      if (json[at] == '\n' || json[at] == '\r') {
        output.write(json, lineStart, at - lineStart);
        lineStart = at + 1;
      }
    }
    output.write(json, lineStart, to - lineStart);
    return this;
  }

  /** Copies a value that another writer has written, and that therefore has no line breaks. */
  public JsonWriter encoded(byte[] json) {
    return encoded(json, 0, json.length);
  }

  public JsonWriter encoded(byte[] json, int from, int to) {
    beginRawValue();
    output.write(json, from, to - from);
    return this;
  }

  public int size() {
    return output.size() + generator.getOutputBuffered();
  }

  /**
   * Returns what was written, with any open arrays and objects left open, and closes the writer.
   */
  public byte[] toBytes() {
    try {
      generator.close();
      return output.toByteArray();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The generator takes raw values only as characters, so bytes go straight to its output. */
  private void beginRawValue() {
    try {
      generator.writeRawValue("");
      generator.flush();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
