package dev.millrace.broker.report;

import dev.millrace.broker.admin.TopicManager;
import dev.millrace.broker.fetch.PartitionReader;
import dev.millrace.broker.group.GroupCoordinatorClient;
import dev.millrace.broker.report.GroupReport.PartitionLag;
import dev.millrace.broker.rpc.Futures;
import dev.millrace.group.api.GroupDescription;
import dev.millrace.group.api.GroupRequest;
import dev.millrace.group.api.MemberDescription;
import dev.millrace.metadata.ClusterHealth;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.Topic;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Principal;
import dev.millrace.partition.api.ReadableRange;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Joins a group's description with its partitions' offsets, which gives its lag. */
public final class GroupReporter {
  private final GroupCoordinatorClient groups;
  private final TopicManager topics;
  private final PartitionReader reads;
  private final MetadataView view;

  public GroupReporter(
      GroupCoordinatorClient groups,
      TopicManager topics,
      PartitionReader reads,
      MetadataView view) {
    this.groups = groups;
    this.topics = topics;
    this.reads = reads;
    this.view = view;
  }

  /** Every group that the user may describe, in order of name. */
  public Future<List<GroupReport>> reportAll(Principal principal) {
    Map<PartitionId, Future<ReadableRange>> ranges = new HashMap<>();
    return Futures.attempt(
            () -> {
              for (int index = 0; index < Topic.GROUPS_PARTITIONS; index++) {
                requireCoordinator(index, "Some groups' coordinator");
              }
              return groups.list(principal);
            })
        .map(
            all ->
                all.stream()
                    .map(group -> report(principal, group.groupId(), ranges))
                    .map(report -> report.recover(GroupReporter::skipIfGone))
                    .toList())
        .compose(
            reports ->
                Future.all(reports)
                    .map(
                        unused ->
                            reports.stream()
                                .map(Future::result)
                                .filter(Objects::nonNull)
                                .toList()));
  }

  public Future<GroupReport> report(Principal principal, String groupId) {
    return report(principal, groupId, new HashMap<>());
  }

  /** Reports that share {@code ranges} query each partition once. */
  public Future<GroupReport> report(
      Principal principal, String groupId, Map<PartitionId, Future<ReadableRange>> ranges) {
    return describe(principal, groupId).compose(group -> withLag(principal, group, ranges));
  }

  /** Fails at once where waiting for a coordinator cannot help. */
  public Future<GroupDescription> describe(Principal principal, String groupId) {
    return Futures.attempt(
        () -> {
          requireCoordinator(GroupRequest.partitionOf(groupId), "The group's coordinator");
          return groups.describe(principal, groupId);
        });
  }

  private void requireCoordinator(int partition, String subject) {
    ClusterHealth health = view.health();
    Topic topic = health.metadata().find(Topic.GROUPS);
    if (health.isStale()
        && topic != null
        && health.leaderOf(topic.partitions().get(partition)) == null) {
      throw new BrokerException(
          ErrorCode.COORDINATOR_NOT_AVAILABLE,
          subject + " does not answer, and electing another takes a majority of nodes");
    }
  }

  private static Future<GroupReport> skipIfGone(Throwable cause) {
    return BrokerException.of(cause).code() == ErrorCode.GROUP_ID_NOT_FOUND
        ? Future.succeededFuture()
        : Future.failedFuture(cause);
  }

  private Future<GroupReport> withLag(
      Principal principal, GroupDescription group, Map<PartitionId, Future<ReadableRange>> ranges) {
    Metadata metadata = topics.metadata(principal);
    Map<PartitionId, Long> committed = group.committed();
    // A pipe begins at the log's start. A consumer begins where its own settings say.
    Long unstated = group.groupId().startsWith(GroupRequest.PIPE_PREFIX) ? Long.valueOf(0) : null;
    List<Future<PartitionLag>> lags = new ArrayList<>();
    assignees(group)
        .forEach(
            (id, assignee) -> {
              Topic topic = metadata.find(id.topicId());
              if (topic != null) {
                Long offset = committed.get(id);
                Long position = offset == null ? unstated : offset;
                lags.add(
                    ranges
                        .computeIfAbsent(id, unused -> reads.readableRange(principal, id))
                        .otherwiseEmpty()
                        .map(
                            range ->
                                new PartitionLag(
                                    topic.name(),
                                    id.index(),
                                    offset,
                                    assignee,
                                    range,
                                    range == null || position == null
                                        ? null
                                        : range.lagAt(position))));
              }
            });
    return Future.all(lags)
        .map(
            unused ->
                new GroupReport(
                    group,
                    metadata,
                    lags.stream()
                        .map(Future::result)
                        .sorted(
                            Comparator.comparing(PartitionLag::topic)
                                .thenComparing(PartitionLag::index))
                        .toList()));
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
