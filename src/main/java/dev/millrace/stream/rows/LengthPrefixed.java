package dev.millrace.stream.rows;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Bytes in a stored value: their length in four bytes, -1 for null, and then the bytes. */
final class LengthPrefixed {
  private LengthPrefixed() {}

  static int sizeOf(byte @Nullable [] bytes) {
    return Integer.BYTES + (bytes == null ? 0 : bytes.length);
  }

  static void put(ByteBuffer out, byte @Nullable [] bytes) {
    if (bytes == null) {
      out.putInt(-1);
    } else {
      out.putInt(bytes.length).put(bytes);
    }
  }

  static byte @Nullable [] get(ByteBuffer in) {
    int length = in.getInt();
    if (length < 0) {
      return null;
    }
    byte[] bytes = new byte[length];
    in.get(bytes);
    return bytes;
  }

  static String getText(ByteBuffer in) {
    return new String(requireNonNull(get(in)), UTF_8);
  }
}
