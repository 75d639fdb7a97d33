package dev.millrace.metadata;

import java.util.List;
import java.util.stream.Stream;

/**
 * Where a topic's partitions ended each time that some were added. Adding moves keys to other
 * partitions, and these ends tell which of a key's records is the later, whatever their timestamps.
 * An increase of a topic that held no records is not among them.
 *
 * @param ends for each increase, oldest first, the end offset of each partition that it found
 */
public record PartitionIncreases(List<List<Long>> ends) {
  public static final PartitionIncreases NONE = new PartitionIncreases(List.of());

  public int count() {
    return ends.size();
  }

  public boolean isEmpty() {
    return ends.isEmpty();
  }

  /**
   * How many increases came before this record. Of a key's records in two partitions, the one of
   * the higher generation is the later.
   */
  public int generationOf(int partition, long offset) {
    for (int generation = ends.size(); generation > 0; generation--) {
      List<Long> before = ends.get(generation - 1);
      if (partition >= before.size() || offset >= before.get(partition)) {
        return generation;
      }
    }
    return 0;
  }

  PartitionIncreases and(List<Long> newest) {
    return new PartitionIncreases(
        Stream.concat(ends.stream(), Stream.of(List.copyOf(newest))).toList());
  }
}
