package dev.millrace.record;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** The start of a key or value that has a schema: a zero byte, and the id in four, big-endian. */
public final class SchemaFraming {
  public static final int BYTES = 5;
  public static final int NO_ID = 0;

  private SchemaFraming() {}

  /** {@link #NO_ID} if it is not framed. Ids begin at 1, so a small binary number is not. */
  public static int idOf(byte @Nullable [] payload) {
    return payload == null ? NO_ID : idOf(ByteBuffer.wrap(payload), 0, payload.length);
  }

  public static byte[] frame(int id, byte[] body) {
    return ByteBuffer.allocate(BYTES + body.length).put((byte) 0).putInt(id).put(body).array();
  }

  static int idOf(ByteBuffer bytes, int at, int length) {
    return length < BYTES || bytes.get(at) != 0 ? NO_ID : Math.max(NO_ID, bytes.getInt(at + 1));
  }
}
