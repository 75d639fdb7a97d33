package dev.millrace.stream.rows;

/**
 * Until when compaction keeps every tombstone that a table has yet to read.
 *
 * @param timeMs by the wall clock
 * @param cutAt it holds only while this is the metadata's {@link
 *     dev.millrace.metadata.MetadataHistory#tombstoneTimeCutAt}
 */
public record TombstoneDeadline(long timeMs, long cutAt) {
  public static final TombstoneDeadline PASSED = new TombstoneDeadline(0, 0);

  /** 0 or less if it has passed. */
  public long leftMs(long nowMs, long currentCutAt) {
    return cutAt == currentCutAt ? timeMs - nowMs : 0;
  }
}
