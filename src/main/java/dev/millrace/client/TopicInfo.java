package dev.millrace.client;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A topic at one moment.
 *
 * @param id differs from that of any earlier topic of the same name
 * @param settings those that were set for this topic
 */
public record TopicInfo(
    String name, String id, List<Partition> partitions, Map<String, String> settings) {

  /**
   * While a partition has no leader, its {@code leader}, {@code start} and {@code end} are null.
   *
   * @param replicas the nodes that hold it, the preferred leader first
   * @param start the oldest offset that is kept
   * @param end the offset after the last committed record
   */
  public record Partition(
      int partition,
      @Nullable Integer leader,
      List<Integer> replicas,
      List<Integer> inSync,
      @Nullable Long start,
      @Nullable Long end) {}
}
