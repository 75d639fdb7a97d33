package dev.millrace.stream;

/** Where a subscription's records go. It is called on the subscriber's loop. */
public interface Sink {
  /**
   * How many records it can take in one call. After answering 0, it calls {@link
   * Subscription#resume} when it has room again.
   */
  int room();

  /** Takes {@code count} records, at least one, from index {@code first}. */
  void records(int partition, Rendering rendering, int first, int count, long next);

  /** Reading has come as far as {@code next} and found nothing to show. */
  void progress(int partition, long next);

  /** The records from {@code from} up to {@code to} were removed before they were read. */
  void gap(int partition, long from, long to);

  /** Nothing more will come. It is not called for a subscription that its holder closed. */
  void ended(Throwable why);
}
