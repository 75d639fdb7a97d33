package dev.millrace.broker.group;

import dev.millrace.group.api.ConsumerGroupHeartbeat;
import dev.millrace.group.api.GroupRequest;
import dev.millrace.group.api.GroupSummary;
import dev.millrace.group.api.TxnOffsetRequest;
import dev.millrace.group.api.WebMemberRequest;
import dev.millrace.metadata.access.Operation;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Principal;
import dev.millrace.security.Authorizer;
import dev.millrace.security.Resource;
import java.util.List;

/** Checks the ACLs that each group request needs. */
record GroupAuthorizer(Authorizer authorizer) {
  List<GroupSummary> visible(
      Principal principal, List<GroupSummary> groups, boolean allForOperators) {
    return allForOperators && authorizer.isAllowed(principal, Operation.DESCRIBE, Resource.CLUSTER)
        ? groups
        : groups.stream()
            .filter(
                group ->
                    authorizer.isAllowed(
                        principal, Operation.DESCRIBE, Resource.group(group.groupId())))
            .toList();
  }

  void requireMember(Principal principal, WebJoinRequest join) {
    authorizer.require(principal, Operation.READ, Resource.group(join.groupId()));
    authorizer.require(principal, Operation.READ, join.topicId());
  }

  /**
   * Returns the request to send, or throws. Responses name topics by id, and only the caller's own
   * view of the metadata resolves the ids.
   */
  @SuppressWarnings("unchecked") // A heartbeat stays a heartbeat.
  <R> GroupRequest<R> authorize(Principal principal, GroupRequest<R> request) {
    if (!authorizer.isEnabled()) {
      return request;
    }
    require(principal, request);
    return request instanceof ConsumerGroupHeartbeat heartbeat
        ? (GroupRequest<R>) heartbeat.withPrincipal(principal)
        : request;
  }

  private void require(Principal principal, GroupRequest<?> request) {
    authorizer.require(principal, requiredOperation(request), Resource.group(request.groupId()));
    if (request instanceof GroupRequest.CommitOffsets commit) {
      commit.offsets().forEach(each -> requireRead(principal, each.partition()));
    } else if (request instanceof TxnOffsetRequest.CommitTxnOffsets txnCommit) {
      txnCommit.offsets().forEach(each -> requireRead(principal, each.partition()));
    } else if (request instanceof GroupRequest.DeleteOffsets delete) {
      delete.partitions().forEach(each -> requireRead(principal, each));
    } else if (request instanceof WebMemberRequest.JoinWebMember join) {
      authorizer.require(principal, Operation.READ, join.topicId());
    } else if (request instanceof ConsumerGroupHeartbeat heartbeat && heartbeat.topics() != null) {
      heartbeat
          .topics()
          .forEach(name -> authorizer.require(principal, Operation.DESCRIBE, Resource.topic(name)));
    }
  }

  private void requireRead(Principal principal, PartitionId partition) {
    authorizer.require(principal, Operation.READ, partition.topicId());
  }

  private static Operation requiredOperation(GroupRequest<?> request) {
    if (request instanceof GroupRequest.DescribeGroup
        || request instanceof GroupRequest.FetchOffsets
        || request instanceof TxnOffsetRequest.FetchStableOffsets) {
      return Operation.DESCRIBE;
    }
    return request instanceof GroupRequest.DeleteGroup
            || request instanceof GroupRequest.DeleteOffsets
        ? Operation.DELETE
        : Operation.READ;
  }
}
