package dev.millrace.bus;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.UncheckedIOException;

/** Single records as CBOR, by the same rules as what a {@link Request} holds. */
public final class WireValues {
  static final ObjectMapper CBOR = WireTypes.mapper();

  private WireValues() {}

  public static byte[] encode(Object value) {
    try {
      return CBOR.writeValueAsBytes(value);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static <T> T decode(byte[] bytes, Class<T> type) throws IOException {
    return CBOR.readValue(bytes, type);
  }
}
