package dev.millrace.group.api;

import java.util.Arrays;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/**
 * Bytes of a client's own protocol, such as a subscription or an assignment. They are never
 * modified.
 */
@SuppressWarnings("ArrayRecordComponent") // Compared by content, below.
public record OpaqueBytes(byte[] array) {
  public static final OpaqueBytes NONE = new OpaqueBytes(new byte[0]);

  public int size() {
    return array.length;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof OpaqueBytes that && Arrays.equals(array, that.array);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(array);
  }

  @Override
  public String toString() {
    return HexFormat.of().formatHex(array);
  }
}
