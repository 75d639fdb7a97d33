package dev.millrace.stream;

import dev.millrace.stream.render.RenderedRecords;

/** Receives a subscription's records, on the subscriber's loop. */
public interface SubscriptionSink {
  /**
   * How many records the sink can take in one call. After returning 0, the sink must resume its
   * subscription when it has room again.
   */
  int room();

  /**
   * Takes {@code count} records, at least one, from index {@code first}. {@code next} is the offset
   * at which the subscriber would resume after them.
   */
  void onRecords(int partition, RenderedRecords rendered, int first, int count, long next);

  /** Reading has reached {@code next} without finding a record to deliver. */
  void onProgress(int partition, long next);

  /** The records from {@code from} up to {@code to} were removed before they were read. */
  void onGap(int partition, long from, long to);

  /** The subscription has failed. Not called for one that its owner closed. */
  void onEnded(Throwable cause);
}
