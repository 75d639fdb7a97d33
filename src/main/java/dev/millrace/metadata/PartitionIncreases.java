package dev.millrace.metadata;

import java.util.List;
import java.util.stream.Stream;

/**
 * Where a topic's partitions ended each time that some were added. Adding moves keys to other
 * partitions, and these ends tell which of a key's records is the later, whatever their timestamps.
 * An increase of a topic that held no records is not among them.
 *
 * @param all oldest first
 */
public record PartitionIncreases(List<Increase> all) {
  public static final PartitionIncreases NONE = new PartitionIncreases(List.of());

  /**
   * One increase.
   *
   * @param ends the end offset of each partition that it found
   * @param timeMs by the controller's clock, when it had learned those
   */
  public record Increase(List<Long> ends, long timeMs) {
    public Increase {
      ends = List.copyOf(ends);
    }

    /** 0 for a partition that it added, or that came later. */
    public long endOf(int partition) {
      return partition < ends.size() ? ends.get(partition) : 0;
    }
  }

  public int count() {
    return all.size();
  }

  public boolean isEmpty() {
    return all.isEmpty();
  }

  /**
   * How many increases came before this record. Of a key's records in two partitions, the one of
   * the higher generation is the later.
   */
  public int generationOf(int partition, long offset) {
    for (int generation = all.size(); generation > 0; generation--) {
      List<Long> before = all.get(generation - 1).ends;
      if (partition >= before.size() || offset >= before.get(partition)) {
        return generation;
      }
    }
    return 0;
  }

  PartitionIncreases and(Increase newest) {
    return new PartitionIncreases(Stream.concat(all.stream(), Stream.of(newest)).toList());
  }
}
