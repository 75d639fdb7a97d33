package dev.millrace.broker.group;

import dev.millrace.broker.Broker;
import dev.millrace.group.api.GroupDescription;
import dev.millrace.group.api.MemberDescription;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.Topic;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Principal;
import dev.millrace.partition.api.OffsetBounds;
import dev.millrace.partition.api.PartitionRequest.LeaderStatus;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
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

  /** Reports that share a {@code boundsCache} query each partition once. */
  public static Future<GroupReport> of(
      Broker broker,
      Principal who,
      String groupId,
      Map<PartitionId, Future<OffsetBounds>> boundsCache) {
    return broker
        .groups()
        .describe(who, groupId)
        .compose(
            group -> {
              Metadata metadata = broker.topics().metadata(who);
              Map<PartitionId, Long> committed = group.committed();
              List<PartitionLag> partitions = new ArrayList<>();
              assignees(group)
                  .forEach(
                      (partition, assignee) -> {
                        Topic topic = metadata.find(partition.topicId());
                        if (topic != null) {
                          Future<OffsetBounds> bounds =
                              boundsCache.computeIfAbsent(
                                  partition,
                                  id -> broker.reads().status(who, id).map(LeaderStatus::bounds));
                          Long offset = committed.get(partition);
                          partitions.add(
                              new PartitionLag(
                                  topic.name(), partition.index(), offset, assignee, bounds));
                        }
                      });
              partitions.sort(
                  Comparator.comparing(PartitionLag::topic).thenComparing(PartitionLag::index));
              return Future.join(partitions.stream().map(PartitionLag::bounds).toList())
                  .transform(
                      unused ->
                          Future.succeededFuture(new GroupReport(group, metadata, partitions)));
            });
  }

  public long standbys() {
    return group.members().stream()
        .filter(member -> member.role() == MemberDescription.Role.STANDBY)
        .count();
  }

  private static Map<PartitionId, @Nullable String> assignees(GroupDescription group) {
    Map<PartitionId, @Nullable String> assignees = new HashMap<>();
    group.offsets().forEach(offset -> assignees.put(offset.partition(), null));
    for (MemberDescription member : group.members()) {
      member.partitions().forEach(held -> assignees.put(held, member.id()));
    }
    return assignees;
  }
}
