package dev.millrace.stream.rows;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The place of a key's newest row in one partition. Most keys have one head. A key with several is
 * <em>split</em>, and {@link TableState#beats} picks among them.
 *
 * <pre>
 * for each head: partition (4), offset (8), timestamp (8), the row's size (4)
 * </pre>
 */
public record Head(int partition, long offset, long timestamp, int rowBytes) {
  private static final int BYTES = 24;

  static byte[] encode(List<Head> heads) {
    ByteBuffer out = ByteBuffer.allocate(BYTES * heads.size());
    for (Head head : heads) {
      out.putInt(head.partition).putLong(head.offset).putLong(head.timestamp).putInt(head.rowBytes);
    }
    return out.array();
  }

  static List<Head> decode(byte @Nullable [] stored) {
    if (stored == null) {
      return List.of();
    }
    List<Head> heads = new ArrayList<>(1);
    for (ByteBuffer in = ByteBuffer.wrap(stored); in.hasRemaining(); ) {
      heads.add(new Head(in.getInt(), in.getLong(), in.getLong(), in.getInt()));
    }
    return heads;
  }
}
