package dev.millrace.group;

import dev.millrace.bus.Address;
import dev.millrace.bus.Clock;
import dev.millrace.bus.Loop;
import dev.millrace.bus.LoopFactory;
import dev.millrace.bus.PauseAwareClock;
import dev.millrace.bus.RpcEndpoint;
import dev.millrace.config.Config;
import dev.millrace.config.Settings;
import dev.millrace.coordinator.CoordinatorContext;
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
import dev.millrace.group.common.GroupContext;
import dev.millrace.group.common.GroupCoordinatorConfig;
import dev.millrace.group.store.GroupRecord;
import dev.millrace.group.store.GroupRecordSerde;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.Topic;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.partition.api.PartitionOwners;
import dev.millrace.partition.api.PartitionRequest.EnsureDurable;
import dev.millrace.security.Authorizer;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import java.util.Set;
import java.util.UUID;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;

/** Coordinates the groups in those partitions of the coordinator's log that this node leads. */
@SuppressWarnings("NullAway.Init") // The fields need the context, which comes with start().
public final class GroupVerticle extends VerticleBase {
  /**
   * An operator has to act on these errors, and most Kafka responses cannot carry their messages.
   */
  private static final Set<ErrorCode> WORTH_A_WARNING =
      Set.of(
          ErrorCode.INCONSISTENT_GROUP_PROTOCOL,
          ErrorCode.INVALID_SESSION_TIMEOUT,
          ErrorCode.GROUP_MAX_SIZE_REACHED,
          ErrorCode.INVALID_COMMIT_OFFSET_SIZE);

  private interface Call<Q, R> {
    void make(GroupCoordinator coordinator, Q request, Responder<R> responder);
  }

  private final Config config;
  private final MetadataView view;
  private final PartitionOwners owners;
  private final LoopFactory loops;
  private final Authorizer authorizer;
  private Loop loop;
  private RpcEndpoint rpc;
  private CoordinatorLogger logger;
  private CoordinatorRuntime<GroupRecord, GroupCoordinator> shards;

  public GroupVerticle(
      Config config,
      MetadataView view,
      PartitionOwners owners,
      LoopFactory loops,
      Authorizer authorizer) {
    this.authorizer = authorizer;
    this.config = config;
    this.view = view;
    this.owners = owners;
    this.loops = loops;
  }

  public static Address addressOn(int node) {
    return new Address(node, "groups");
  }

  @Override
  public Future<?> start() {
    loop = loops.on(context);
    rpc = new RpcEndpoint(loop, addressOn(config.get(Settings.NODE)));
    long maxBytes =
        config.get(Settings.GROUPS_MAX_BYTES).orElse(Runtime.getRuntime().maxMemory() / 4);
    logger = new CoordinatorLogger(GroupVerticle.class, loop);
    var clock = new PauseAwareClock(loop::monotonicMs, loop::nowMs);
    var spec =
        new CoordinatorSpec<GroupRecord, GroupCoordinator>(
            "groups",
            Topic.GROUPS,
            Topic.GROUPS_PARTITIONS,
            new GroupRecordSerde(),
            clock,
            new MemoryQuota(maxBytes, Settings.GROUPS_MAX_BYTES.key()),
            shardContext -> newCoordinator(shardContext, clock));
    shards = new CoordinatorRuntime<>(loop, rpc, view, owners, spec);
    serve();
    return rpc.open().onSuccess(unused -> shards.start());
  }

  @Override
  public Future<?> stop() {
    shards.stop();
    return Future.succeededFuture();
  }

  private GroupCoordinator newCoordinator(
      CoordinatorContext<GroupRecord, GroupCoordinator> shardContext, Clock clock) {
    var search =
        new PatternResolver(
            loop,
            view,
            (groupId, pattern, topics) ->
                shardContext.run(it -> it.onPatternResolved(groupId, pattern, topics)));
    GroupContext context =
        GroupContext.of(
            GroupCoordinatorConfig.of(config),
            new MetadataTopicCatalog(view, authorizer),
            clock,
            UUID::randomUUID);
    return new GroupCoordinator(
        context, new LiveGroupEffects(shardContext, logger, search), shardContext.quota());
  }

  private void serve() {
    serveLater(JoinGroup.class, GroupCoordinator::joinGroup);
    serveLater(SyncGroup.class, GroupCoordinator::syncGroup);
    serveLater(PollAssignment.class, GroupCoordinator::pollAssignment);
    serveAnswer(ConsumerGroupHeartbeat.class, GroupCoordinator::consumerGroupHeartbeat);
    serveAnswer(JoinWebMember.class, GroupCoordinator::joinWebMember);
    serveAnswer(CommitOffsets.class, GroupCoordinator::commitOffsets);
    serveAnswer(FetchOffsets.class, GroupCoordinator::fetchOffsets);
    serveAnswer(FetchStableOffsets.class, GroupCoordinator::fetchStableOffsets);
    serveAnswer(CommitTxnOffsets.class, GroupCoordinator::commitTxnOffsets);
    rpc.serve(CompleteTransaction.class, this::settle);
    serveAnswer(DeleteOffsets.class, GroupCoordinator::deleteOffsets);
    serveAnswer(DescribeGroup.class, GroupCoordinator::describeGroup);
    serveAction(Heartbeat.class, GroupCoordinator::heartbeat);
    serveAction(CommitWebOffsets.class, GroupCoordinator::commitWebOffsets);
    serveAction(LeaveGroup.class, GroupCoordinator::leaveGroup);
    serveAction(DeleteGroup.class, GroupCoordinator::deleteGroup);
    rpc.serve(ListGroups.class, request -> shards.queryAll(GroupCoordinator::listGroups));
    rpc.serve(ConnectionClosed.class, this::disconnected);
  }

  /** Like a partition's transaction marker, this is acknowledged only once it has been fsynced. */
  private Future<Void> settle(CompleteTransaction marker) {
    return this.<Boolean, CompleteTransaction>ask(
            marker,
            (coordinator, request, responder) -> {
              coordinator.completeTransaction(request);
              responder.respond(true);
            })
        .compose(
            committed -> {
              int index = GroupRequest.partitionOf(marker.groupId());
              PartitionId log = view.current().require(Topic.GROUPS).partition(index);
              return rpc.call(owners.localOwnerOf(log), new EnsureDurable(log));
            });
  }

  private <R, Q extends GroupRequest<R>> void serveLater(Class<Q> type, Call<Q, R> call) {
    rpc.serve(type, request -> ask(request, call));
  }

  private <R, Q extends GroupRequest<?>> Future<R> ask(Q request, Call<Q, R> call) {
    return shards
        .runners()
        .get(GroupRequest.partitionOf(request.groupId()))
        .<R>submit((coordinator, responder) -> call.make(coordinator, request, responder))
        .onFailure(failure -> warn(request.groupId(), BrokerException.of(failure)));
  }

  private <R, Q extends GroupRequest<R>> void serveAnswer(
      Class<Q> type, BiFunction<GroupCoordinator, Q, R> call) {
    this.<R, Q>serveLater(
        type,
        (coordinator, request, responder) -> responder.respond(call.apply(coordinator, request)));
  }

  @SuppressWarnings("NullAway") // Null is the only Void.
  private <Q extends GroupRequest<Void>> void serveAction(
      Class<Q> type, BiConsumer<GroupCoordinator, Q> call) {
    this.<Void, Q>serveAnswer(
        type,
        (coordinator, request) -> {
          call.accept(coordinator, request);
          return null;
        });
  }

  private Future<Void> disconnected(ConnectionClosed event) {
    for (ShardRunner<GroupRecord, GroupCoordinator> shard : shards.runners()) {
      shard.notifyInOrder(it -> it.onConnectionClosed(event.connection(), event.byClient()));
    }
    return Future.succeededFuture();
  }

  private void warn(String groupId, BrokerException refusal) {
    if (WORTH_A_WARNING.contains(refusal.code())) {
      logger.warn("Refused a client of group " + groupId + ": " + refusal.getMessage());
    }
  }
}
