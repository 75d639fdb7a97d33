package dev.millrace.cluster.peer;

import java.util.concurrent.atomic.AtomicLong;

/**
 * Bounds the bytes that wait on one connection. A message of any size is taken while there is room
 * at all, and small ones have room of their own, so that one huge batch does not crowd them out.
 */
public final class Backlog {
  private static final int SMALL_BYTES = 64 << 10;
  private static final long ROOM_FOR_SMALL_BYTES = 8 << 20;
  private static final long ROOM_FOR_LARGE_BYTES = 32 << 20;

  private final AtomicLong smallBytes = new AtomicLong();
  private final AtomicLong largeBytes = new AtomicLong();

  /** False if the message must be dropped. Otherwise {@link #release} must follow. */
  public boolean admit(int bytes) {
    boolean isSmall = bytes <= SMALL_BYTES;
    AtomicLong waiting = isSmall ? smallBytes : largeBytes;
    if (waiting.get() >= (isSmall ? ROOM_FOR_SMALL_BYTES : ROOM_FOR_LARGE_BYTES)) {
      return false;
    }
    waiting.addAndGet(bytes);
    return true;
  }

  public void release(int bytes) {
    (bytes <= SMALL_BYTES ? smallBytes : largeBytes).addAndGet(-bytes);
  }
}
