package dev.millrace.stream;

import dev.millrace.stream.render.RenderedRecords;

/** Where a subscription's records go. It is called on the subscriber's loop. */
public interface SubscriptionSink {
  /**
   * How many records it can take in one call. After answering 0, it calls {@link
   * Subscription#resume} when it has room again.
   */
  int room();

  /** Takes {@code count} records, at least one, from index {@code first}. */
  void onRecords(int partition, RenderedRecords rendered, int first, int count, long next);

  /** Reading has come as far as {@code next} and found nothing to show. */
  void onProgress(int partition, long next);

  /** The records from {@code from} up to {@code to} were removed before they were read. */
  void onGap(int partition, long from, long to);

  /** Nothing more will come. It is not called for a subscription that its holder closed. */
  void onEnded(Throwable cause);
}
