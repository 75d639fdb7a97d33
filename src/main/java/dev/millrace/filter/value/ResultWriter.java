package dev.millrace.filter.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cel.common.values.CelByteString;
import dev.millrace.json.JsonWriter;
import java.util.Base64;
import java.util.List;
import java.util.Map;

/**
 * Turns an expression's result into a payload. A number that the expression only passed on keeps
 * its digits.
 */
public final class ResultWriter {
  /** An expression can name a large value hundreds of times. */
  private static final int MAX_BYTES = 16 << 20;

  private final JsonWriter json = new JsonWriter();

  private ResultWriter() {}

  /** Throws {@link IllegalArgumentException} if JSON cannot hold the result. */
  public static byte[] payloadOf(Object result) {
    if (result instanceof String text) {
      return text.getBytes(UTF_8);
    }
    if (result instanceof CelByteString bytes) {
      return bytes.toByteArray();
    }
    var writer = new ResultWriter();
    writer.write(result);
    return writer.json.toBytes();
  }

  private void write(Object value) {
    if (json.size() > MAX_BYTES) {
      throw new IllegalArgumentException("its result has more than " + MAX_BYTES + " bytes");
    }
    switch (Type.of(value)) {
      case MAP -> {
        json.beginObject();
        for (Map.Entry<?, ?> field : ((Map<?, ?>) value).entrySet()) {
          json.name(field.getKey().toString());
          write(field.getValue());
        }
        json.endObject();
      }
      case LIST -> {
        json.beginArray();
        ((List<?>) value).forEach(this::write);
        json.endArray();
      }
      case STRING, TIMESTAMP, DURATION -> json.string(value.toString());
      case BYTES ->
          json.string(Base64.getEncoder().encodeToString(((CelByteString) value).toByteArray()));
      case NUMBER -> json.literal(((ExactNumber) value).toJson());
      case OVERSIZED_NUMBER -> json.literal(((ExactNumber.Oversized) value).written());
      case BOOL -> json.literal(value.toString());
      case NULL -> json.literal("null");
      case TYPE, ANY ->
          throw new IllegalArgumentException("JSON has no form for a part of its result");
    }
  }
}
