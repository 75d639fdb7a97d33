package dev.millrace.kafka.net;

/** Counts for how many sweeps in a row, a second each, a client has made no progress. */
final class StallDetector {
  /** Less than this in a sweep does not count as progress. */
  private static final int PROGRESS_BYTES = 16 << 10;

  private static final int MAX_SWEEPS_SENDING = 3;
  private static final int MAX_SWEEPS_READING = 10;

  /** What the connection needs from its client before it can release its memory. */
  enum Awaited {
    NOTHING,
    REST_OF_REQUEST,
    READING_OF_RESPONSE
  }

  private long receivedBytes;
  private int sweeps;

  void onReceived(int bytes) {
    receivedBytes += bytes;
  }

  void onProgress() {
    sweeps = 0;
  }

  /**
   * Counts one sweep, and returns whether the client has stalled for longer than it may hold scarce
   * memory.
   */
  boolean isTooLong(Awaited awaited) {
    sweeps = awaited == Awaited.NOTHING || receivedBytes >= PROGRESS_BYTES ? 0 : sweeps + 1;
    receivedBytes = 0;
    return sweeps >= (awaited == Awaited.REST_OF_REQUEST ? MAX_SWEEPS_SENDING : MAX_SWEEPS_READING);
  }
}
