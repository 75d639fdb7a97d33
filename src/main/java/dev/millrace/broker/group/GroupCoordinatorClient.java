package dev.millrace.broker.group;

import dev.millrace.broker.pipe.PipeGroups;
import dev.millrace.broker.rpc.Futures;
import dev.millrace.broker.rpc.Retries;
import dev.millrace.bus.Address;
import dev.millrace.bus.Loop;
import dev.millrace.bus.RpcEndpoint;
import dev.millrace.group.GroupService;
import dev.millrace.group.api.AllGroupsRequest.ConnectionClosed;
import dev.millrace.group.api.AllGroupsRequest.ListGroups;
import dev.millrace.group.api.CommittedOffset;
import dev.millrace.group.api.ConnectionId;
import dev.millrace.group.api.GroupDescription;
import dev.millrace.group.api.GroupRequest;
import dev.millrace.group.api.GroupRequest.CommitOffsets;
import dev.millrace.group.api.GroupRequest.DescribeGroup;
import dev.millrace.group.api.GroupSummary;
import dev.millrace.group.api.MemberIdAndEpoch;
import dev.millrace.group.api.TxnOffsetRequest.FetchStableOffsets;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.access.Operation;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Principal;
import dev.millrace.security.Authorizer;
import dev.millrace.security.Resource;
import io.vertx.core.Future;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;

/** Authorizes group requests, and sends each to its group's coordinator. */
public final class GroupCoordinatorClient {

  private final Loop loop;
  private final RpcEndpoint rpc;

  private final GroupRouter router;
  private final GroupAuthorizer groupAuthorizer;
  private final GroupAuditor auditor;
  private final PipeGroups pipeGroups;
  private final Address localCoordinator;

  public GroupCoordinatorClient(
      Loop loop, RpcEndpoint rpc, MetadataView view, Authorizer authorizer, PipeGroups pipeGroups) {
    this.pipeGroups = pipeGroups;
    groupAuthorizer = new GroupAuthorizer(authorizer);
    auditor = new GroupAuditor(authorizer.audit(), view, loop, new CommitStreaks());
    this.loop = loop;
    this.rpc = rpc;
    router = new GroupRouter(loop, rpc, view);
    localCoordinator = GroupService.addressOn(rpc.address().node());
  }

  /**
   * Makes a WebSocket subscription a member. Fails with {@code INCONSISTENT_GROUP_PROTOCOL} if the
   * group has classic members, or members with another filter on the topic.
   */
  public Future<WebMembership> join(
      Principal principal, WebJoinRequest join, WebMemberListener listener) {
    return new LeasedWebMembership(loop, router, groupAuthorizer, principal, join, listener)
        .start();
  }

  /** Every node's groups that the user may describe, in order of name. */
  public Future<List<GroupSummary>> list(Principal principal) {
    return Retries.retry(loop, this::listOnce)
        .map(all -> groupAuthorizer.visible(principal, all, false));
  }

  private Future<List<GroupSummary>> listOnce() {
    List<Future<List<GroupSummary>>> parts =
        router.coordinators().stream().map(node -> router.callOn(node, new ListGroups())).toList();
    return Future.all(parts)
        .map(
            unused ->
                parts.stream()
                    .flatMap(part -> part.result().stream())
                    .sorted(Comparator.comparing(GroupSummary::groupId))
                    .toList());
  }

  /** Fails with {@code GROUP_ID_NOT_FOUND} if there is no such group. */
  public Future<GroupDescription> describe(Principal principal, String groupId) {
    return Retries.retry(loop, () -> call(principal, new DescribeGroup(groupId)));
  }

  /**
   * A group's offsets once no open transaction can change them, which is retried for a few seconds.
   */
  public Future<List<CommittedOffset>> stableOffsets(
      Principal principal, String groupId, List<PartitionId> partitions) {
    var nonMember = new MemberIdAndEpoch("", null, -1, connection(0));
    var request = new FetchStableOffsets(groupId, nonMember, partitions);
    return Retries.retry(
        loop,
        () ->
            call(principal, request)
                .map(
                    stable -> {
                      if (partitions.stream().anyMatch(stable.unstable()::contains)) {
                        throw new BrokerException(
                            ErrorCode.UNSTABLE_OFFSET_COMMIT,
                            "An open transaction has offsets of group " + groupId);
                      }
                      return stable.offsets();
                    }));
  }

  /** Sets the group's committed offsets. Fails with {@code NON_EMPTY_GROUP} if it has members. */
  public Future<Void> resetOffsets(
      Principal principal, String groupId, Topic topic, Map<Integer, Long> offsets) {
    List<CommittedOffset> commits =
        offsets.entrySet().stream()
            .map(at -> CommittedOffset.plain(topic.partition(at.getKey()), at.getValue()))
            .toList();
    var nonMember = new MemberIdAndEpoch("", null, -1, connection(-1));
    var commit = new CommitOffsets(groupId, nonMember, commits, CommitOffsets.DEFAULT_RETENTION);
    return Retries.retry(loop, () -> call(principal, commit))
        .recover(
            failure ->
                Future.failedFuture(
                    BrokerException.of(failure).code() == ErrorCode.UNKNOWN_MEMBER_ID
                        ? new BrokerException(
                            ErrorCode.NON_EMPTY_GROUP,
                            "Group " + groupId + " has members; stop them to move its offsets")
                        : failure))
        .compose(
            rejections ->
                rejections.isEmpty()
                    ? Future.succeededFuture()
                    : Future.failedFuture(
                        new BrokerException(
                            rejections.get(0).code(),
                            "The offsets in " + topic.name() + " could not be stored")));
  }

  /** The node that coordinates the group. Empty while a coordinator is being elected. */
  public Future<OptionalInt> coordinatorOf(Principal principal, String groupId) {
    return Futures.attempt(
        () -> {
          groupAuthorizer
              .authorizer()
              .require(principal, Operation.DESCRIBE, Resource.group(groupId));
          return Future.succeededFuture(router.coordinatorOf(groupId));
        });
  }

  /** Calls the group's coordinator, on whichever node it is. */
  public <R> Future<R> call(Principal principal, GroupRequest<R> request) {
    return Futures.attempt(
        () ->
            auditor.send(
                principal, groupAuthorizer.authorize(principal, request), this::send, false));
  }

  /** For Kafka clients, which find the coordinator's node themselves. */
  public <R> Future<R> callLocal(Principal principal, GroupRequest<R> request) {
    return Futures.attempt(
        () ->
            auditor.send(
                principal, groupAuthorizer.authorize(principal, request), this::sendLocal, true));
  }

  /** The groups that this node coordinates. */
  public Future<List<GroupSummary>> listLocal(Principal principal) {
    return rpc.call(localCoordinator, new ListGroups())
        .map(all -> groupAuthorizer.visible(principal, all, true));
  }

  /** The id of one of this front end's connections, for a {@link MemberIdAndEpoch}. */
  public ConnectionId connection(long number) {
    return new ConnectionId(rpc.address(), number);
  }

  /** Reports the end of a connection, after the last request that it carried. */
  public void disconnected(ConnectionId connection, boolean byClient) {
    rpc.call(localCoordinator, new ConnectionClosed(connection, byClient));
  }

  private <R> Future<R> send(GroupRequest<R> request) {
    pipeGroups.check(request);
    return router.call(request);
  }

  private <R> Future<R> sendLocal(GroupRequest<R> request) {
    pipeGroups.check(request);
    return rpc.call(localCoordinator, request);
  }
}
