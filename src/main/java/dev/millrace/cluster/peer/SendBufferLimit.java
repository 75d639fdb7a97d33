package dev.millrace.cluster.peer;

import java.util.concurrent.atomic.AtomicLong;

/**
 * Bounds the bytes queued on one connection. A message of any size is accepted while there is any
 * room, and small messages have a limit of their own, so that one huge batch does not crowd them
 * out.
 */
public final class SendBufferLimit {
  private static final int SMALL_BYTES = 64 << 10;
  private static final long MAX_QUEUED_SMALL_BYTES = 8 << 20;
  private static final long MAX_QUEUED_LARGE_BYTES = 32 << 20;

  private final AtomicLong smallBytes = new AtomicLong();
  private final AtomicLong largeBytes = new AtomicLong();

  /** False if the message must be dropped. Otherwise {@link #release} must follow. */
  public boolean tryAcquire(int bytes) {
    boolean isSmall = bytes <= SMALL_BYTES;
    AtomicLong queued = isSmall ? smallBytes : largeBytes;
    if (queued.get() >= (isSmall ? MAX_QUEUED_SMALL_BYTES : MAX_QUEUED_LARGE_BYTES)) {
      return false;
    }
    queued.addAndGet(bytes);
    return true;
  }

  public void release(int bytes) {
    (bytes <= SMALL_BYTES ? smallBytes : largeBytes).addAndGet(-bytes);
  }
}
