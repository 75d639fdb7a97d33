package dev.millrace.stream.timeline;

/** Takes a timeline's records, on the reader's loop. */
public interface TimelineSink {
  /** How many more records it takes. At 0 the reading ends. */
  int room();

  void onRecord(byte[] json);

  /** The records from {@code from} up to {@code to} were removed before they were read. */
  void onGap(int partition, long from, long to);
}
