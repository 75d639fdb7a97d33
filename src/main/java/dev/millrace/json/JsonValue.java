package dev.millrace.json;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A value within valid JSON that a user sent. Unlike a node of Jackson's tree model, it keeps its
 * source, so that a record's value is stored as it was written, and its errors name its path.
 * Deeply nested values are parsed only on demand. Not thread-safe.
 */
public final class JsonValue {
  /** How deeply a record's value may nest. */
  public static final int MAX_DEPTH = 100;

  /** The most items or fields that one array or object may have, outside a record's value. */
  public static final int MAX_MEMBERS = 100_000;

  /** The levels around a record's value: the request, its array of records, and the record. */
  private static final int REQUEST_DEPTH = 3;

  private static final int MAX_QUOTED_LENGTH = 80;

  /**
   * Names are not cached, since the cache would keep what users send. The length of a name, number
   * or string is bounded only by the request's, and no number is converted unasked.
   */
  private static final JsonFactory JSON =
      JsonFactory.builder()
          .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
          .streamReadConstraints(
              StreamReadConstraints.builder()
                  .maxNameLength(Integer.MAX_VALUE)
                  .maxNumberLength(Integer.MAX_VALUE)
                  .maxStringLength(Integer.MAX_VALUE)
                  .build())
          .build();

  private final char[] document;
  private final JsonToken token;
  private final @Nullable JsonValue parent;

  /** The field's name, or at the root the whole path. Null for an array's item. */
  private final @Nullable String name;

  private final int index;
  private final int from;
  private int to;

  /** A string's text, without quotes and escapes. */
  private @Nullable String text;

  /** Null until parsed. It has at most one member more than {@link #MAX_MEMBERS}. */
  private @Nullable List<JsonValue> members;

  private JsonValue(
      char[] document,
      int from,
      JsonToken token,
      @Nullable JsonValue parent,
      @Nullable String name,
      int index) {
    this.document = document;
    this.from = from;
    this.token = token;
    this.parent = parent;
    this.name = name;
    this.index = index;
  }

  /** Whether the bytes are exactly one JSON value, no deeper than {@link #MAX_DEPTH}. */
  public static boolean isValid(byte[] bytes) {
    return new JsonValidator(bytes, MAX_DEPTH).validate();
  }

  /** {@code path} is what errors call the value; empty for a whole request. */
  public static JsonValue parse(byte[] bytes, String path) {
    var validator = new JsonValidator(bytes, REQUEST_DEPTH + MAX_DEPTH);
    if (!validator.validate()) {
      throw invalid(
          path, "is not valid JSON at byte " + validator.at() + ": " + validator.problem());
    }
    CharBuffer document = UTF_8.decode(ByteBuffer.wrap(bytes));
    return Reader.read(document.array(), 0, document.limit(), null, path, 0);
  }

  /** A user's text in quotes, shortened to a length that fits in a message. */
  public static String quote(String text) {
    boolean isLong = text.codePointCount(0, text.length()) > MAX_QUOTED_LENGTH;
    return '"'
        + (isLong ? text.substring(0, text.offsetByCodePoints(0, MAX_QUOTED_LENGTH)) + "..." : text)
        + '"';
  }

  public boolean isNull() {
    return token == JsonToken.VALUE_NULL;
  }

  public boolean isString() {
    return token == JsonToken.VALUE_STRING;
  }

  public boolean isNumber() {
    return token.isNumeric();
  }

  public boolean isObject() {
    return token == JsonToken.START_OBJECT;
  }

  public boolean isArray() {
    return token == JsonToken.START_ARRAY;
  }

  /** The value as it was written, byte for byte. */
  public byte[] source() {
    return sourceText().getBytes(UTF_8);
  }

  /** The value without white space, and if asked with each object's fields in order of name. */
  public byte[] compact(boolean sortsNames) {
    return copyTo(new JsonWriter(), sortsNames).toBytes();
  }

  public String string() {
    if (text == null) {
      throw refuse("must be a string");
    }
    return text;
  }

  /** A string's text, or a number's or boolean's spelling. */
  public String scalarText() {
    if (token.isStructStart()) {
      throw refuse("must be a string, a number, true or false");
    }
    return text == null ? sourceText() : text;
  }

  public boolean bool() {
    if (!token.isBoolean()) {
      throw refuse("must be true or false");
    }
    return token == JsonToken.VALUE_TRUE;
  }

  public long wholeNumber(long min, long max) {
    if (token == JsonToken.VALUE_NUMBER_INT) {
      try {
        long number = Long.parseLong(sourceText());
        if (number >= min && number <= max) {
          return number;
        }
      } catch (NumberFormatException tooLarge) {
        // Refused below, like any number that is out of range.
      }
    }
    throw refuse(
        "must be a whole number"
            + (max == Long.MAX_VALUE ? ", " + min + " or more" : " from " + min + " to " + max));
  }

  public List<JsonValue> items() {
    if (!isArray()) {
      throw refuse("must be an array");
    }
    return members();
  }

  public JsonFields fields() {
    if (!isObject()) {
      throw refuse("must be an object");
    }
    Map<String, JsonValue> fields = new LinkedHashMap<>();
    for (JsonValue field : members()) {
      String fieldName = requireNonNull(field.name);
      if (fields.put(fieldName, field) != null) {
        throw refuse("has " + quote(fieldName) + " twice");
      }
    }
    return new JsonFields(this, fields);
  }

  /** An error that names this value, then says {@code what} of it. */
  public BrokerException refuse(String what) {
    return invalid(path(), what);
  }

  /** The same for a part of it, whose path goes on with {@code innerPath}. */
  public BrokerException refuse(String innerPath, String what) {
    return invalid(path() + innerPath, what);
  }

  private List<JsonValue> members() {
    List<JsonValue> all =
        members != null
            ? members
            : requireNonNull(Reader.read(document, from, to, parent, name, index).members);
    if (all.size() > MAX_MEMBERS) {
      String message = refuse("has more than " + MAX_MEMBERS + " entries").getMessage();
      throw new BrokerException(ErrorCode.MESSAGE_TOO_LARGE, message);
    }
    return all;
  }

  private JsonWriter copyTo(JsonWriter json, boolean sortsNames) {
    if (isObject()) {
      Map<String, JsonValue> fields = fields().all();
      json.beginObject();
      (sortsNames ? new TreeMap<>(fields) : fields)
          .forEach((each, field) -> field.copyTo(json.name(each), sortsNames));
      return json.endObject();
    }
    if (isArray()) {
      json.beginArray();
      items().forEach(item -> item.copyTo(json, sortsNames));
      return json.endArray();
    }
    return json.literal(sourceText());
  }

  private String sourceText() {
    return new String(document, from, to - from);
  }

  private String path() {
    if (parent == null) {
      return requireNonNull(name);
    }
    String outer = parent.path();
    if (name == null) {
      return outer + "[" + index + "]";
    }
    String step = name.length() > MAX_QUOTED_LENGTH ? quote(name) : name;
    return outer.isEmpty() ? step : outer + "." + step;
  }

  private static BrokerException invalid(String path, String what) {
    return new BrokerException(
        ErrorCode.INVALID_REQUEST, (path.isEmpty() ? "The request" : path) + " " + what);
  }

  /**
   * One pass of Jackson's parser over a value. It builds the levels down to a request's record
   * values, so that publishing takes a single pass. Anything deeper, or after {@link #MAX_MEMBERS}
   * values, is skipped and left for a pass of its own: a tree takes many times the text's memory.
   */
  private static final class Reader {
    private final char[] document;
    private final int start;
    private final JsonParser parser;
    private int valuesRead;

    private Reader(char[] document, int start, JsonParser parser) {
      this.document = document;
      this.start = start;
      this.parser = parser;
    }

    static JsonValue read(
        char[] document,
        int from,
        int to,
        @Nullable JsonValue parent,
        @Nullable String name,
        int index) {
      try (JsonParser parser = JSON.createParser(document, from, to - from)) {
        parser.nextToken();
        return new Reader(document, from, parser).readValue(parent, name, index, 0);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    /** Reads the value whose first token is the parser's current one. */
    private JsonValue readValue(
        @Nullable JsonValue parent, @Nullable String name, int index, int depth)
        throws IOException {
      JsonToken token = parser.currentToken();
      int from = start + (int) parser.currentTokenLocation().getCharOffset();
      var value = new JsonValue(document, from, token, parent, name, index);
      valuesRead++;
      if (token == JsonToken.VALUE_STRING) {
        value.text = parser.getText();
      } else if (token.isScalarValue()) {
        // The parser may have read on past the end of a number.
        value.to = from + parser.getTextLength();
        return value;
      } else if (depth < REQUEST_DEPTH && valuesRead <= MAX_MEMBERS) {
        value.members = readMembers(value, depth + 1);
      } else {
        parser.skipChildren();
      }
      value.to = start + (int) parser.currentLocation().getCharOffset();
      return value;
    }

    private List<JsonValue> readMembers(JsonValue container, int depth) throws IOException {
      List<JsonValue> members = new ArrayList<>();
      while (!parser.nextValue().isStructEnd()) {
        if (members.size() > MAX_MEMBERS) {
          parser.skipChildren();
        } else {
          String name = container.isObject() ? parser.currentName() : null;
          members.add(readValue(container, name, members.size(), depth));
        }
      }
      return members;
    }
  }
}
