package dev.millrace.broker.group;

import dev.millrace.broker.admin.TopicManager;
import dev.millrace.broker.fetch.PartitionReader;
import dev.millrace.broker.group.GroupReport.PartitionLag;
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

/** Joins a group's description with its partitions' offsets, which gives its lag. */
public final class GroupReporter {
  private final GroupCoordinatorClient groups;
  private final TopicManager topics;
  private final PartitionReader reads;

  public GroupReporter(GroupCoordinatorClient groups, TopicManager topics, PartitionReader reads) {
    this.groups = groups;
    this.topics = topics;
    this.reads = reads;
  }

  /** Reports that share a {@code boundsCache} query each partition once. */
  public Future<GroupReport> report(
      Principal principal, String groupId, Map<PartitionId, Future<OffsetBounds>> boundsCache) {
    return groups
        .describe(principal, groupId)
        .compose(group -> withLag(principal, group, boundsCache));
  }

  private Future<GroupReport> withLag(
      Principal principal,
      GroupDescription group,
      Map<PartitionId, Future<OffsetBounds>> boundsCache) {
    Metadata metadata = topics.metadata(principal);
    Map<PartitionId, Long> committed = group.committed();
    List<PartitionLag> partitions = new ArrayList<>();
    assignees(group)
        .forEach(
            (partition, assignee) -> {
              Topic topic = metadata.find(partition.topicId());
              if (topic != null) {
                Future<OffsetBounds> bounds =
                    boundsCache.computeIfAbsent(
                        partition, id -> reads.status(principal, id).map(LeaderStatus::bounds));
                Long offset = committed.get(partition);
                partitions.add(
                    new PartitionLag(topic.name(), partition.index(), offset, assignee, bounds));
              }
            });
    partitions.sort(Comparator.comparing(PartitionLag::topic).thenComparing(PartitionLag::index));
    return Future.join(partitions.stream().map(PartitionLag::bounds).toList())
        .transform(unused -> Future.succeededFuture(new GroupReport(group, metadata, partitions)));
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
