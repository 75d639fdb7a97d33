package dev.millrace.broker.group;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toMap;

import dev.millrace.audit.AuditEvent;
import dev.millrace.audit.AuditTrail;
import dev.millrace.bus.Loop;
import dev.millrace.group.api.CommittedOffset;
import dev.millrace.group.api.GroupRequest;
import dev.millrace.group.api.GroupRequest.CommitOffsets;
import dev.millrace.group.api.GroupRequest.DeleteGroup;
import dev.millrace.group.api.GroupRequest.DeleteOffsets;
import dev.millrace.group.api.GroupRequest.FetchOffsets;
import dev.millrace.group.api.GroupRequest.PartitionError;
import dev.millrace.metadata.MetadataView;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Principal;
import io.vertx.core.Future;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Records the group requests that delete a group, or move or delete its offsets. */
record GroupAuditor(AuditTrail audit, MetadataView view, Loop loop, CommitStreaks streaks) {
  /** Sends a request to its group's coordinator. */
  interface Sender {
    <R> Future<R> send(GroupRequest<R> request);
  }

  /**
   * Sends a request that has been authorized.
   *
   * @param mayBeConsumer whether it came by Kafka's protocol, where a consumer that assigns itself
   *     partitions commits just as a tool moves offsets
   */
  @SuppressWarnings("unchecked") // Each response is that of the request.
  <R> Future<R> send(
      Principal principal, GroupRequest<R> request, Sender sender, boolean mayBeConsumer) {
    if (principal.kind() == Principal.Kind.NODE || !audit.isEnabled()) {
      return sender.send(request);
    } else if (request instanceof DeleteGroup) {
      return audit.change(event(principal, "group.delete", request), () -> sender.send(request));
    } else if (request instanceof DeleteOffsets delete) {
      return (Future<R>) deleteOffsets(principal, delete, sender);
    } else if (request instanceof CommitOffsets commit
        && commit.claim().memberId().isEmpty()
        && commit.claim().epoch() < 0) {
      return (Future<R>) moveOffsets(principal, commit, sender, mayBeConsumer);
    }
    return sender.send(request);
  }

  private Future<List<PartitionError>> deleteOffsets(
      Principal principal, DeleteOffsets delete, Sender sender) {
    AuditEvent attempt = event(principal, "offsets.delete", delete);
    return audit.changeEach(
        attempt,
        () -> sender.send(delete),
        errors ->
            byTopic(
                attempt,
                delete.partitions(),
                errors,
                (event, partitions) ->
                    event.with(
                        "partitions", partitions.stream().map(PartitionId::index).toList())));
  }

  private Future<List<PartitionError>> moveOffsets(
      Principal principal, CommitOffsets commit, Sender sender, boolean mayBeConsumer) {
    Map<PartitionId, Long> to = offsetsOf(commit.offsets());
    var fetch = new FetchOffsets(commit.groupId(), commit.claim(), List.copyOf(to.keySet()));
    // Sent together, and in this order, so that the commit does not wait for the answer.
    Future<Map<PartitionId, Long>> before =
        sender.send(fetch).map(GroupAuditor::offsetsOf).otherwise(Map.of());
    Future<List<PartitionError>> committed = sender.send(commit);
    return before.compose(
        from -> {
          if (mayBeConsumer && from.equals(to)) {
            return committed;
          }
          boolean isConsumer =
              mayBeConsumer
                  && to.keySet().stream().noneMatch(id -> isRewound(id, from, to))
                  && streaks.add(commit.claim().connection(), commit.groupId(), loop.monotonicMs());
          Consumer<AuditEvent> record = isConsumer ? audit::recordRepeating : audit::record;
          AuditEvent attempt =
              event(principal, isConsumer ? "offsets.commit" : "offsets.move", commit);
          return committed
              .onFailure(failure -> record.accept(attempt.endedBy(failure)))
              .onSuccess(
                  errors ->
                      byTopic(
                              attempt,
                              to.keySet(),
                              errors,
                              (event, partitions) ->
                                  event
                                      .with("offsets", byIndex(partitions, to::get))
                                      .with("before", byIndex(partitions, from::get)))
                          .forEach(record));
        });
  }

  private static boolean isRewound(
      PartitionId id, Map<PartitionId, Long> from, Map<PartitionId, Long> to) {
    return to.getOrDefault(id, 0L) < from.getOrDefault(id, 0L);
  }

  private interface Details {
    AuditEvent add(AuditEvent event, List<PartitionId> partitions);
  }

  private record TopicResult(String topic, @Nullable ErrorCode error) {}

  /** One event for each topic, and another for those of its partitions that failed. */
  private List<AuditEvent> byTopic(
      AuditEvent attempt,
      Collection<PartitionId> partitions,
      List<PartitionError> errors,
      Details details) {
    Map<PartitionId, ErrorCode> codes =
        errors.stream()
            .collect(toMap(PartitionError::partition, PartitionError::code, (one, same) -> one));
    return partitions.stream()
        .collect(
            groupingBy(
                id -> new TopicResult(view.current().nameOrId(id.topicId()), codes.get(id)),
                toList()))
        .entrySet()
        .stream()
        .map(
            result -> {
              ErrorCode error = result.getKey().error();
              AuditEvent event = error == null ? attempt : attempt.endedBy(error);
              return details.add(event.with("topic", result.getKey().topic()), result.getValue());
            })
        .toList();
  }

  private static Map<Integer, Long> byIndex(
      List<PartitionId> partitions, Function<PartitionId, @Nullable Long> offsets) {
    Map<Integer, Long> known = new TreeMap<>();
    partitions.forEach(id -> known.computeIfAbsent(id.index(), unused -> offsets.apply(id)));
    return known;
  }

  private static Map<PartitionId, Long> offsetsOf(List<CommittedOffset> offsets) {
    return offsets.stream()
        .collect(toMap(CommittedOffset::partition, CommittedOffset::offset, (first, last) -> last));
  }

  private static AuditEvent event(Principal principal, String action, GroupRequest<?> request) {
    return AuditEvent.of(principal, action, "group:" + request.groupId());
  }
}
