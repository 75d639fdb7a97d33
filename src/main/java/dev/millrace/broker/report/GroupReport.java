package dev.millrace.broker.report;

import dev.millrace.group.api.GroupDescription;
import dev.millrace.group.api.GroupState;
import dev.millrace.group.api.MemberDescription;
import dev.millrace.metadata.Metadata;
import dev.millrace.partition.api.ReadableRange;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A group's description, and its lag in each partition. */
public record GroupReport(
    GroupDescription group, Metadata metadata, List<PartitionLag> partitions) {
  public enum Role {
    ACTIVE,
    /** It waits for partitions in a rebalance. */
    JOINING,
    STANDBY
  }

  /**
   * A partition that the group is assigned or has committed in.
   *
   * @param range null if the partition gave no answer
   * @param lag null if so, or if nothing tells where the group is
   */
  public record PartitionLag(
      String topic,
      int index,
      @Nullable Long committed,
      @Nullable String member,
      @Nullable ReadableRange range,
      @Nullable Long lag) {}

  /** Null if a partition gave no answer, since the sum of the others would be too low. */
  public static @Nullable Long totalLag(List<PartitionLag> partitions) {
    long total = 0;
    for (PartitionLag each : partitions) {
      if (each.range() == null) {
        return null;
      }
      total += each.lag() == null ? 0 : each.lag();
    }
    return total;
  }

  public Role roleOf(MemberDescription member) {
    if (member.role() == MemberDescription.Role.ACTIVE) {
      return Role.ACTIVE;
    }
    boolean waits =
        member.detail() instanceof MemberDescription.Detail.Consumer consumer
            ? !consumer.target().isEmpty()
            : group.state() != GroupState.STABLE;
    return waits ? Role.JOINING : Role.STANDBY;
  }

  public long standbys() {
    return group.members().stream().filter(member -> roleOf(member) == Role.STANDBY).count();
  }
}
