package dev.millrace.group;

import dev.millrace.bus.Address;
import dev.millrace.bus.Loop;
import dev.millrace.bus.PauseAwareClock;
import dev.millrace.bus.RpcEndpoint;
import dev.millrace.config.Config;
import dev.millrace.config.Settings;
import dev.millrace.coordinator.CoordinatorLogger;
import dev.millrace.coordinator.CoordinatorRuntime;
import dev.millrace.coordinator.CoordinatorSpec;
import dev.millrace.coordinator.MemoryQuota;
import dev.millrace.coordinator.Responder;
import dev.millrace.coordinator.ShardRunner;
import dev.millrace.group.api.AllGroupsRequest.ConnectionClosed;
import dev.millrace.group.api.AllGroupsRequest.ListGroups;
import dev.millrace.group.api.ClassicGroupRequest.Heartbeat;
import dev.millrace.group.api.ClassicGroupRequest.JoinGroup;
import dev.millrace.group.api.ClassicGroupRequest.SyncGroup;
import dev.millrace.group.api.ConsumerGroupHeartbeat;
import dev.millrace.group.api.GroupRequest;
import dev.millrace.group.api.GroupRequest.CommitOffsets;
import dev.millrace.group.api.GroupRequest.DeleteGroup;
import dev.millrace.group.api.GroupRequest.DeleteOffsets;
import dev.millrace.group.api.GroupRequest.DescribeGroup;
import dev.millrace.group.api.GroupRequest.FetchOffsets;
import dev.millrace.group.api.GroupRequest.LeaveGroup;
import dev.millrace.group.api.TxnOffsetRequest.CommitTxnOffsets;
import dev.millrace.group.api.TxnOffsetRequest.CompleteTransaction;
import dev.millrace.group.api.TxnOffsetRequest.FetchStableOffsets;
import dev.millrace.group.api.WebMemberRequest.CommitWebOffsets;
import dev.millrace.group.api.WebMemberRequest.JoinWebMember;
import dev.millrace.group.api.WebMemberRequest.PollAssignment;
import dev.millrace.group.api.WebMemberRequest.SetTopicUndivided;
import dev.millrace.group.common.GroupContext;
import dev.millrace.group.common.GroupCoordinatorConfig;
import dev.millrace.group.store.GroupRecord;
import dev.millrace.group.store.GroupRecordSerde;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.Topic;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.partition.api.PartitionOwners;
import dev.millrace.security.Authorizer;
import io.vertx.core.Future;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;

/**
 * Runs the group coordinator on one loop: a {@link GroupCoordinator} for each partition of its log
 * that this node leads. It routes each request to the one that the group id maps to.
 */
public final class GroupService {
  /**
   * An operator has to act on these errors, and most Kafka responses cannot carry their messages.
   */
  private static final Set<ErrorCode> LOGGED_ERRORS =
      Set.of(
          ErrorCode.INCONSISTENT_GROUP_PROTOCOL,
          ErrorCode.INVALID_SESSION_TIMEOUT,
          ErrorCode.GROUP_MAX_SIZE_REACHED,
          ErrorCode.INVALID_COMMIT_OFFSET_SIZE);

  /** Handles a request, and may keep the responder to complete it later. */
  private interface Handler<Q, R> {
    void handle(GroupCoordinator coordinator, Q request, Responder<R> responder);
  }

  private final RpcEndpoint rpc;
  private final CoordinatorLogger logger;
  private final CoordinatorRuntime<GroupRecord, GroupCoordinator> runtime;

  public GroupService(
      Loop loop, Config config, MetadataView view, PartitionOwners owners, Authorizer authorizer) {
    rpc = new RpcEndpoint(loop, addressOn(config.get(Settings.NODE)));
    logger = new CoordinatorLogger(GroupService.class, loop);
    long maxBytes =
        config.get(Settings.GROUPS_MAX_BYTES).orElse(Runtime.getRuntime().maxMemory() / 4);
    var groupConfig = GroupCoordinatorConfig.of(config);
    var catalog = new MetadataTopicCatalog(view, authorizer);
    var clock = new PauseAwareClock(loop::monotonicMs, loop::nowMs);
    var spec =
        new CoordinatorSpec<GroupRecord, GroupCoordinator>(
            "groups",
            Topic.GROUPS,
            Topic.GROUPS_PARTITIONS,
            new GroupRecordSerde(),
            clock,
            new MemoryQuota(maxBytes, Settings.GROUPS_MAX_BYTES.key()),
            shardContext ->
                new GroupCoordinator(
                    GroupContext.of(groupConfig, catalog, clock, loop::randomUuid),
                    LiveGroupEffects.of(shardContext, logger, loop, view),
                    shardContext.quota()));
    runtime = new CoordinatorRuntime<>(loop, rpc, view, owners, spec);
  }

  public static Address addressOn(int node) {
    return new Address(node, "groups");
  }

  public Future<Void> start() {
    serveDelayed(JoinGroup.class, GroupCoordinator::joinGroup);
    serveDelayed(SyncGroup.class, GroupCoordinator::syncGroup);
    serveDelayed(PollAssignment.class, GroupCoordinator::pollAssignment);
    serve(ConsumerGroupHeartbeat.class, GroupCoordinator::consumerGroupHeartbeat);
    serve(JoinWebMember.class, GroupCoordinator::joinWebMember);
    serve(CommitOffsets.class, GroupCoordinator::commitOffsets);
    serve(FetchOffsets.class, GroupCoordinator::fetchOffsets);
    serve(FetchStableOffsets.class, GroupCoordinator::fetchStableOffsets);
    serve(CommitTxnOffsets.class, GroupCoordinator::commitTxnOffsets);
    serve(DeleteOffsets.class, GroupCoordinator::deleteOffsets);
    serve(DescribeGroup.class, GroupCoordinator::describeGroup);
    serveVoid(Heartbeat.class, GroupCoordinator::heartbeat);
    serveVoid(CommitWebOffsets.class, GroupCoordinator::commitWebOffsets);
    serveVoid(SetTopicUndivided.class, GroupCoordinator::setTopicUndivided);
    serveVoid(LeaveGroup.class, GroupCoordinator::leaveGroup);
    serveVoid(DeleteGroup.class, GroupCoordinator::deleteGroup);
    serveVoid(CompleteTransaction.class, GroupCoordinator::completeTransaction);
    rpc.serve(ListGroups.class, request -> runtime.queryAll(GroupCoordinator::listGroups));
    rpc.serve(ConnectionClosed.class, this::onConnectionClosed);
    return rpc.open().onSuccess(unused -> runtime.start());
  }

  public void stop() {
    runtime.stop();
  }

  private Future<Void> onConnectionClosed(ConnectionClosed event) {
    for (ShardRunner<GroupRecord, GroupCoordinator> runner : runtime.runners()) {
      runner.notifyInOrder(
          coordinator -> coordinator.onConnectionClosed(event.connection(), event.byClient()));
    }
    return Future.succeededFuture();
  }

  private <R, Q extends GroupRequest<R>> void serve(
      Class<Q> type, BiFunction<GroupCoordinator, Q, R> handler) {
    this.<R, Q>serveDelayed(
        type,
        (coordinator, request, responder) ->
            responder.respond(handler.apply(coordinator, request)));
  }

  @SuppressWarnings("NullAway") // Null is the only Void.
  private <Q extends GroupRequest<Void>> void serveVoid(
      Class<Q> type, BiConsumer<GroupCoordinator, Q> handler) {
    this.<Void, Q>serve(
        type,
        (coordinator, request) -> {
          handler.accept(coordinator, request);
          return null;
        });
  }

  private <R, Q extends GroupRequest<R>> void serveDelayed(Class<Q> type, Handler<Q, R> handler) {
    rpc.serve(type, request -> submit(request, handler));
  }

  private <R, Q extends GroupRequest<?>> Future<R> submit(Q request, Handler<Q, R> handler) {
    return runtime
        .runners()
        .get(GroupRequest.partitionOf(request.groupId()))
        .<R>submit((coordinator, responder) -> handler.handle(coordinator, request, responder))
        .onFailure(failure -> warn(request.groupId(), BrokerException.of(failure)));
  }

  private void warn(String groupId, BrokerException error) {
    if (LOGGED_ERRORS.contains(error.code())) {
      logger.warn("Refused a client of group " + groupId + ": " + error.getMessage());
    }
  }
}
