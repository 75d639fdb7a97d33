package dev.millrace.client;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A group at one moment.
 *
 * @param state for display, such as {@code Stable} or {@code Empty}
 * @param partitions those that a member holds, or that have a committed offset
 */
public record GroupInfo(
    String name, String state, List<Member> members, List<Partition> partitions) {

  /** The sum of the lags that are known. */
  public long lag() {
    return partitions.stream().mapToLong(each -> Objects.requireNonNullElse(each.lag(), 0L)).sum();
  }

  /**
   * One reader.
   *
   * @param partitions what it holds, by topic
   */
  public record Member(
      String id, String name, String host, Role role, Map<String, List<Integer>> partitions) {}

  /**
   * The group's progress in one partition.
   *
   * @param member the id of the member that holds it, if one does
   * @param offset the committed one, if there is one
   * @param end null while the partition has no leader
   * @param lag the offsets that are left to read; null if {@code offset} or {@code end} is
   */
  public record Partition(
      String topic,
      int partition,
      @Nullable String member,
      @Nullable Long offset,
      @Nullable Long end,
      @Nullable Long lag) {}
}
