package dev.millrace.broker.group;

import dev.millrace.group.api.GroupDescription;
import dev.millrace.group.api.MemberDescription;
import dev.millrace.metadata.Metadata;
import dev.millrace.partition.api.OffsetBounds;
import io.vertx.core.Future;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A group's description, and its lag in each partition. */
public record GroupReport(
    GroupDescription group, Metadata metadata, List<PartitionLag> partitions) {
  /** A partition that the group is assigned or has committed in. {@code bounds} may have failed. */
  public record PartitionLag(
      String topic,
      int index,
      @Nullable Long committed,
      @Nullable String member,
      Future<OffsetBounds> bounds) {
    /** What is left to read, which leaves out what retention has removed. */
    public long lag() {
      long next = Math.max(committed == null ? 0 : committed, bounds.result().logStartOffset());
      return Math.max(0, bounds.result().lastStableOffset() - next);
    }
  }

  public long standbys() {
    return group.members().stream()
        .filter(member -> member.role() == MemberDescription.Role.STANDBY)
        .count();
  }
}
