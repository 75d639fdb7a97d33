package dev.millrace.pipe.changes.database;

import java.util.concurrent.locks.LockSupport;

/**
 * Lets a dense stream gather in the socket. PostgreSQL sends each message by itself, three for a
 * transaction of one row. Waking for each, and committing every few rows, costs more than the rows
 * do. A sparse stream is never delayed.
 */
final class ReadBatcher {
  private static final int SHORT_READ_BYTES = 2048;
  private static final int MAX_SHORT_READS = 12;
  private static final long WINDOW_NANOS = 1_000_000;
  private static final long PAUSE_NANOS = 5_000_000;

  private long windowStartNanos = System.nanoTime();
  private int shortReads;

  void beforeRead() {
    if (shortReads >= MAX_SHORT_READS) {
      LockSupport.parkNanos(PAUSE_NANOS);
      shortReads = 0;
    }
  }

  void afterRead(int bytes) {
    long nowNanos = System.nanoTime();
    if (nowNanos - windowStartNanos > WINDOW_NANOS) {
      windowStartNanos = nowNanos;
      shortReads = 0;
    }
    shortReads += bytes < SHORT_READ_BYTES ? 1 : 0;
  }
}
