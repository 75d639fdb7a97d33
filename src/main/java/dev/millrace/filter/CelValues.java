package dev.millrace.filter;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.google.common.base.Utf8;
import dev.cel.common.values.CelByteString;
import dev.cel.common.values.NullValue;
import dev.millrace.json.JsonValue;
import dev.millrace.record.Header;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A record's parts as CEL's values. They take the same forms as in the record's JSON. */
final class CelValues {
  /** Parsed JSON takes many times the memory of its text. */
  private static final int MAX_PAYLOAD_BYTES = 2 << 20;

  private static final JsonFactory JSON =
      JsonFactory.builder()
          .disable(JsonFactory.Feature.INTERN_FIELD_NAMES)
          .streamReadConstraints(
              StreamReadConstraints.builder()
                  .maxNumberLength(MAX_PAYLOAD_BYTES)
                  .maxNameLength(MAX_PAYLOAD_BYTES)
                  .build())
          .build();

  /**
   * A factory keeps some thousands of the field names that it has met, whatever their size. So a
   * payload above this size gets a factory of its own.
   */
  private static final int MAX_BYTES_FOR_SHARED_NAMES = 2048;

  private CelValues() {}

  static Object ofBytes(byte @Nullable [] bytes) {
    if (bytes == null) {
      return NullValue.NULL_VALUE;
    }
    return Utf8.isWellFormed(bytes) ? new String(bytes, UTF_8) : CelByteString.of(bytes);
  }

  /** Null if no filter can be evaluated on the payload. */
  static @Nullable Object ofPayload(
      byte @Nullable [] payload, @Nullable IdentityHashMap<Object, String> digits) {
    if (payload != null && payload.length > MAX_PAYLOAD_BYTES) {
      return null;
    }
    if (payload == null || !JsonValue.isValid(payload)) {
      return ofBytes(payload);
    }
    JsonFactory factory = payload.length <= MAX_BYTES_FOR_SHARED_NAMES ? JSON : JSON.copy();
    try (JsonParser parser = factory.createParser(payload)) {
      parser.nextToken();
      return read(parser, digits);
    } catch (IOException beyondJacksonsLimits) {
      return null;
    }
  }

  static Map<String, Object> ofHeaders(List<Header> headers) {
    Map<String, Object> byName = new HashMap<>();
    headers.forEach(header -> byName.put(header.name(), ofBytes(header.value())));
    return byName;
  }

  private static Object read(JsonParser parser, @Nullable IdentityHashMap<Object, String> digits)
      throws IOException {
    return switch (parser.currentToken()) {
      case START_OBJECT -> readObject(parser, digits);
      case START_ARRAY -> readArray(parser, digits);
      case VALUE_STRING -> parser.getText();
      case VALUE_TRUE, VALUE_FALSE -> parser.getBooleanValue();
      case VALUE_NUMBER_INT, VALUE_NUMBER_FLOAT -> readNumber(parser, digits);
      default -> NullValue.NULL_VALUE;
    };
  }

  private static Object readNumber(
      JsonParser parser, @Nullable IdentityHashMap<Object, String> digits) throws IOException {
    if (parser.currentToken() == JsonToken.VALUE_NUMBER_INT
        && parser.getNumberType() != JsonParser.NumberType.BIG_INTEGER) {
      return parser.getLongValue();
    }
    // From the text, because by way of a BigInteger a long run of digits takes quadratic time.
    Double number = Double.parseDouble(parser.getText());
    if (digits != null) {
      digits.put(number, parser.getText());
    }
    return number;
  }

  private static Map<String, Object> readObject(
      JsonParser parser, @Nullable IdentityHashMap<Object, String> digits) throws IOException {
    Map<String, Object> fields = new LinkedHashMap<>();
    while (parser.nextToken() != JsonToken.END_OBJECT) {
      String name = parser.currentName();
      parser.nextToken();
      fields.put(name, read(parser, digits));
    }
    return fields;
  }

  private static List<Object> readArray(
      JsonParser parser, @Nullable IdentityHashMap<Object, String> digits) throws IOException {
    List<Object> items = new ArrayList<>();
    while (parser.nextToken() != JsonToken.END_ARRAY) {
      items.add(read(parser, digits));
    }
    return items;
  }
}
