package dev.millrace.filter.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Utf8;
import dev.cel.common.values.CelByteString;
import dev.cel.common.values.NullValue;
import dev.millrace.json.JsonIndex;
import dev.millrace.record.Header;
import dev.millrace.schema.ParsedSchema;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A record's parts as values. They take the same forms as in the record's JSON. */
public final class RecordValues {
  /** Parsed JSON takes many times the memory of its text. */
  public static final int MAX_PAYLOAD_BYTES = 2 << 20;

  private static final Failure TOO_LARGE = Failure.of("the value is larger than 2 MiB");

  private RecordValues() {}

  public static Object ofBytes(byte @Nullable [] bytes) {
    if (bytes == null) {
      return NullValue.NULL_VALUE;
    }
    return Utf8.isWellFormed(bytes) ? new String(bytes, UTF_8) : CelByteString.of(bytes);
  }

  /** A {@link Failure} if no expression can be evaluated on the payload. */
  public static Object ofPayload(byte @Nullable [] payload) {
    if (payload != null && payload.length > MAX_PAYLOAD_BYTES) {
      return TOO_LARGE;
    }
    JsonIndex json = payload == null ? null : JsonIndex.of(payload);
    return json == null ? ofBytes(payload) : PayloadObject.valueAt(json, JsonIndex.ROOT);
  }

  /**
   * The same as {@link #ofPayload} of the JSON, which is asked for only if the fields will not do.
   */
  public static Object ofFields(ParsedSchema.Fields fields, Supplier<byte @Nullable []> json) {
    return new SchemaObject(fields, json);
  }

  public static Map<String, Object> ofHeaders(List<Header> headers) {
    Map<String, Object> byName = new HashMap<>();
    headers.forEach(header -> byName.put(header.name(), ofBytes(header.value())));
    return Collections.unmodifiableMap(byName);
  }
}
