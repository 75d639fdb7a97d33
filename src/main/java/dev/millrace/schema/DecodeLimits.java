package dev.millrace.schema;

import dev.millrace.json.JsonValue;
import dev.millrace.json.JsonWriter;

/** Keeps a few bytes from standing for a huge or deep value, as a long array of nulls can. */
public record DecodeLimits(int maxJsonBytes) {
  private static final int BASE_BYTES = 16 << 10;

  /** One byte can stand for a field with a long name. */
  private static final int BYTES_PER_BYTE = 256;

  private static final int MAX_BYTES = 64 << 20;

  public static DecodeLimits of(byte[] payload) {
    return new DecodeLimits(
        (int) Math.min(MAX_BYTES, BASE_BYTES + (long) BYTES_PER_BYTE * payload.length));
  }

  /** Call it for each item and field. {@code depth} counts the arrays and objects around that. */
  public void check(JsonWriter json, int depth) throws UndecodableException {
    check(json.size(), depth);
  }

  public void check(long jsonBytes, int depth) throws UndecodableException {
    if (depth > JsonValue.MAX_DEPTH) {
      throw new UndecodableException("it is nested deeper than " + JsonValue.MAX_DEPTH + " levels");
    }
    if (jsonBytes > maxJsonBytes) {
      throw new UndecodableException("its JSON would take more than " + maxJsonBytes + " bytes");
    }
  }
}
