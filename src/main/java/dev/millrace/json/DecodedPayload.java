package dev.millrace.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.model.BrokerException;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What its schema makes of a key or a value that is framed as having one. Without {@code json} it
 * stays bytes, and {@code error} says why unless the reader asked for that.
 *
 * @param type the schema's format
 * @param isAmbiguous whether to write the bytes too, since encoding the JSON would give others
 * @param message the full name of a Protobuf message
 */
@SuppressWarnings("ArrayRecordComponent") // Carried, never compared.
public record DecodedPayload(
    int schemaId,
    @Nullable String type,
    @Nullable String message,
    byte @Nullable [] json,
    @Nullable String error,
    boolean isAmbiguous) {
  public static final DecodedPayload LEFT_ENCODED = new DecodedPayload(0, null, null, null, null);

  public DecodedPayload(
      int schemaId,
      @Nullable String type,
      @Nullable String message,
      byte @Nullable [] json,
      @Nullable String error) {
    this(schemaId, type, message, json, error, false);
  }

  public static DecodedPayload failed(String error) {
    return new DecodedPayload(0, null, null, null, error);
  }

  /** How a key is named in a lookup: a string by its text, and anything else by its JSON. */
  public static byte[] spell(byte[] json) {
    try {
      JsonValue value = JsonValue.parse(json, "key");
      return value.isString() ? value.string().getBytes(UTF_8) : value.compact(true);
    } catch (BrokerException hasAFieldTwice) {
      return json;
    }
  }

  /** What a lookup may mean: its text, and if that is an object, the same in any layout. */
  public static List<byte[]> spellingsOf(byte[] given) {
    boolean isObject = given.length > 0 && given[0] == '{' && JsonValue.isValid(given);
    byte[] respelled = isObject ? spell(given) : given;
    return Arrays.equals(given, respelled) ? List.of(given) : List.of(given, respelled);
  }
}
