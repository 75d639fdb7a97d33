package dev.millrace.filter;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.primitives.UnsignedLong;
import dev.cel.common.values.CelByteString;
import dev.cel.common.values.NullValue;
import dev.millrace.json.JsonWriter;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Map;

/**
 * Turns an expression's result into a payload. A number that the expression only passed on keeps
 * its digits.
 */
final class CelResultWriter {
  /** An expression can name a large value hundreds of times. */
  private static final int MAX_BYTES = 16 << 20;

  private final FilterInput input;
  private final JsonWriter json = new JsonWriter();

  CelResultWriter(FilterInput input) {
    this.input = input;
  }

  byte[] payloadOf(Object result) throws ValueMapper.EvaluationException {
    if (result instanceof String text) {
      return text.getBytes(UTF_8);
    }
    if (result instanceof CelByteString bytes) {
      return bytes.toByteArray();
    }
    write(result);
    return json.toBytes();
  }

  private void write(Object value) throws ValueMapper.EvaluationException {
    if (json.size() > MAX_BYTES) {
      throw new ValueMapper.EvaluationException("its result has more than " + MAX_BYTES + " bytes");
    }
    if (value instanceof Map<?, ?> object) {
      json.beginObject();
      for (Map.Entry<?, ?> field : object.entrySet()) {
        json.name(String.valueOf(field.getKey()));
        write(field.getValue());
      }
      json.endObject();
    } else if (value instanceof List<?> items) {
      json.beginArray();
      for (Object item : items) {
        write(item);
      }
      json.endArray();
    } else if (value instanceof String || value instanceof Instant || value instanceof Duration) {
      json.string(value.toString());
    } else if (value instanceof CelByteString bytes) {
      json.string(Base64.getEncoder().encodeToString(bytes.toByteArray()));
    } else {
      json.literal(literalOf(value));
    }
  }

  private String literalOf(Object value) throws ValueMapper.EvaluationException {
    if (value instanceof Double number) {
      String digits = input.digitsOf(number);
      if (digits == null && !Double.isFinite(number)) {
        throw new ValueMapper.EvaluationException("JSON has no number " + number);
      }
      return digits == null ? number.toString() : digits;
    }
    if (value instanceof Long || value instanceof UnsignedLong || value instanceof Boolean) {
      return value.toString();
    }
    if (value instanceof NullValue) {
      return "null";
    }
    throw new ValueMapper.EvaluationException("JSON has no form for a part of its result");
  }
}
