package dev.millrace.schema;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** The start of a key or value that has a schema: a zero byte, and the id in four, big-endian. */
public final class Framing {
  public static final int BYTES = 5;
  public static final int NO_ID = 0;

  private Framing() {}

  /** {@link #NO_ID} if it is not framed. Ids begin at 1, so a small binary number is not. */
  public static int idOf(byte @Nullable [] payload) {
    return payload == null || payload.length < BYTES || payload[0] != 0
        ? NO_ID
        : Math.max(NO_ID, ByteBuffer.wrap(payload).getInt(1));
  }

  public static byte[] frame(int id, byte[] body) {
    return ByteBuffer.allocate(BYTES + body.length).put((byte) 0).putInt(id).put(body).array();
  }
}
