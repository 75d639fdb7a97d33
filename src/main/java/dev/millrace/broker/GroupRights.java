package dev.millrace.broker;

import dev.millrace.group.api.ConsumerHeartbeat;
import dev.millrace.group.api.GroupRequest;
import dev.millrace.group.api.GroupSummary;
import dev.millrace.group.api.TransactionalOffsets;
import dev.millrace.group.api.WebRequest;
import dev.millrace.metadata.access.Operation;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Principal;
import dev.millrace.security.Authorizer;
import dev.millrace.security.Resource;
import java.util.List;

/** What a caller needs for each request about a group. */
record GroupRights(Authorizer authorizer) {
  List<GroupSummary> visible(Principal who, List<GroupSummary> groups, boolean allForOperators) {
    return allForOperators && authorizer.may(who, Operation.DESCRIBE, Resource.CLUSTER)
        ? groups
        : groups.stream()
            .filter(
                group -> authorizer.may(who, Operation.DESCRIBE, Resource.group(group.groupId())))
            .toList();
  }

  void requireMember(Principal who, WebJoin join) {
    authorizer.require(who, Operation.READ, Resource.group(join.groupId()));
    authorizer.require(who, Operation.READ, join.topicId());
  }

  /**
   * The request to send, or a refusal. Answers name topics by id, and only the caller's own view of
   * the metadata resolves those.
   */
  @SuppressWarnings("unchecked") // A heartbeat stays a heartbeat.
  <R> GroupRequest<R> checked(Principal who, GroupRequest<R> request) {
    if (!authorizer.isOn()) {
      return request;
    }
    require(who, request);
    return request instanceof ConsumerHeartbeat heartbeat
        ? (GroupRequest<R>) heartbeat.seenBy(who)
        : request;
  }

  private void require(Principal who, GroupRequest<?> request) {
    authorizer.require(who, needs(request), Resource.group(request.groupId()));
    if (request instanceof GroupRequest.Commit commit) {
      commit.offsets().forEach(each -> requireRead(who, each.partition()));
    } else if (request instanceof TransactionalOffsets.Stage stage) {
      stage.offsets().forEach(each -> requireRead(who, each.partition()));
    } else if (request instanceof GroupRequest.DeleteOffsets delete) {
      delete.partitions().forEach(each -> requireRead(who, each));
    } else if (request instanceof WebRequest.Enter enter) {
      authorizer.require(who, Operation.READ, enter.topicId());
    } else if (request instanceof ConsumerHeartbeat heartbeat && heartbeat.topics() != null) {
      heartbeat
          .topics()
          .forEach(name -> authorizer.require(who, Operation.DESCRIBE, Resource.topic(name)));
    }
  }

  private void requireRead(Principal who, PartitionId partition) {
    authorizer.require(who, Operation.READ, partition.topicId());
  }

  private static Operation needs(GroupRequest<?> request) {
    if (request instanceof GroupRequest.Describe
        || request instanceof GroupRequest.FetchOffsets
        || request instanceof TransactionalOffsets.FetchStable) {
      return Operation.DESCRIBE;
    }
    return request instanceof GroupRequest.Delete || request instanceof GroupRequest.DeleteOffsets
        ? Operation.DELETE
        : Operation.READ;
  }
}
