package dev.millrace.client;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A group at one moment.
 *
 * @param state for display, such as {@code Stable} or {@code Empty}
 * @param lag the sum over the partitions that have a committed offset; null while any partition
 *     gives no answer
 * @param partitions those that a member holds, or that have a committed offset
 */
public record GroupInfo(
    String name,
    String state,
    @Nullable Long lag,
    List<Member> members,
    List<Partition> partitions) {

  /**
   * One reader.
   *
   * @param label its name, with the end of its id if another member has that name too
   * @param lag as the group's, over what it holds; null too if it has committed in none of that
   * @param partitions what it holds, by topic
   */
  public record Member(
      String id,
      String name,
      String label,
      String host,
      Role role,
      @Nullable Long lag,
      Map<String, List<Integer>> partitions) {}

  /**
   * The group's progress in one partition.
   *
   * @param member the id of the member that holds it, if one does
   * @param offset the committed one, if there is one
   * @param end null while the partition has no leader
   * @param lag the offsets up to the last committed record; null if {@code offset} or {@code end}
   *     is
   */
  public record Partition(
      String topic,
      int partition,
      @Nullable String member,
      @Nullable Long offset,
      @Nullable Long end,
      @Nullable Long lag) {}
}
