package dev.millrace.metadata.controller;

import dev.millrace.bus.Address;
import dev.millrace.bus.Loop;
import dev.millrace.bus.RpcEndpoint;
import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.MetadataDelta;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.NodeLiveness;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.PlacedWrites;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.controller.ControllerRequest.AddAcl;
import dev.millrace.metadata.controller.ControllerRequest.AddPartitions;
import dev.millrace.metadata.controller.ControllerRequest.AllocateProducerIds;
import dev.millrace.metadata.controller.ControllerRequest.AlterPartition;
import dev.millrace.metadata.controller.ControllerRequest.Balance;
import dev.millrace.metadata.controller.ControllerRequest.ChangeQuota;
import dev.millrace.metadata.controller.ControllerRequest.ChangeSettings;
import dev.millrace.metadata.controller.ControllerRequest.ChangeUser;
import dev.millrace.metadata.controller.ControllerRequest.CompareAndSetPipe;
import dev.millrace.metadata.controller.ControllerRequest.ControllerResult;
import dev.millrace.metadata.controller.ControllerRequest.CreateTopic;
import dev.millrace.metadata.controller.ControllerRequest.DeleteTopic;
import dev.millrace.metadata.controller.ControllerRequest.DescribeQuorum;
import dev.millrace.metadata.controller.ControllerRequest.ElectLeader;
import dev.millrace.metadata.controller.ControllerRequest.EnsureTransactionsTopic;
import dev.millrace.metadata.controller.ControllerRequest.GetMetadataVersion;
import dev.millrace.metadata.controller.ControllerRequest.LogIn;
import dev.millrace.metadata.controller.ControllerRequest.LogOut;
import dev.millrace.metadata.controller.ControllerRequest.ReassignPartition;
import dev.millrace.metadata.controller.ControllerRequest.RemoveAcls;
import dev.millrace.metadata.controller.ControllerRequest.RemoveNode;
import dev.millrace.metadata.controller.ControllerRequest.RevokeToken;
import dev.millrace.metadata.store.MetadataLog;
import dev.millrace.metadata.store.QuorumStatus;
import dev.millrace.model.PartitionId;
import io.vertx.core.Future;
import java.util.UUID;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Decides every change to the metadata. Each node runs a controller, and the one on the metadata
 * log's leader is active. This class only routes requests and cluster events to the class that
 * decides them.
 */
public final class Controller {
  private static final long RECONCILE_INTERVAL_MS = 1000;

  /** More than are ever given out, and few enough that an id is exact as a JSON number. */
  private static final long PRODUCER_IDS_PER_MS = 1000;

  /** What a controller needs from its node. */
  public record Dependencies(
      int node,
      ControllerLimits limits,
      MetadataView view,
      MetadataLog log,
      NodeLiveness liveness,
      Supplier<UUID> newIds) {}

  private final Loop loop;
  private final Dependencies dependencies;
  private final RpcEndpoint rpc;
  private final ControllerQueue queue;
  private final TopicControl topics;
  private final InternalTopics internalTopics;
  private final ClusterReconciler reconciler;
  private final UncleanRecovery uncleanRecovery;
  private final PartitionAdder partitionAdder;
  private boolean reconcilePending;

  public Controller(Loop loop, Dependencies dependencies) {
    this.loop = loop;
    this.dependencies = dependencies;
    rpc = new RpcEndpoint(loop, addressOn(dependencies.node()));
    queue = new ControllerQueue(loop, dependencies.node(), dependencies.view(), dependencies.log());
    topics = new TopicControl(dependencies.limits(), dependencies.newIds());
    internalTopics =
        new InternalTopics(
            dependencies.newIds(),
            dependencies.limits().configuredNodes(),
            dependencies.limits().auditRetention());
    reconciler = new ClusterReconciler(internalTopics, dependencies.newIds());
    partitionAdder = new PartitionAdder(loop, rpc, queue, dependencies.view(), topics);
    uncleanRecovery = new UncleanRecovery(loop, rpc, queue, dependencies.view());
  }

  static Address addressOn(int node) {
    return new Address(node, "controller");
  }

  public Future<Void> start() {
    serve(CreateTopic.class, topics::create);
    rpc.serve(AddPartitions.class, partitionAdder::add);
    rpc.serve(
        PlacedWrites.Query.class,
        query -> Future.succeededFuture(dependencies.view().placedWrites().areFinished(query)));
    serve(ChangeSettings.class, topics::changeSettings);
    serve(DeleteTopic.class, topics::delete);
    serve(
        EnsureTransactionsTopic.class,
        (delta, request) -> internalTopics.ensure(delta, Topic.TRANSACTIONS));
    serve(
        ControllerRequest.EnsureSchemasTopic.class,
        (delta, request) -> internalTopics.ensure(delta, Topic.SCHEMAS));
    serve(CompareAndSetPipe.class, PipeControl::compareAndSet);
    rpc.serve(GetMetadataVersion.class, request -> queue.confirmedVersion());
    rpc.serve(DescribeQuorum.class, request -> Future.succeededFuture().map(unused -> quorum()));
    serve(AllocateProducerIds.class, this::allocateProducerIds);
    servePartitionChange(
        AlterPartition.class, AlterPartition::partition, AlterPartitionHandler::handle);
    rpc.serve(ElectLeader.class, this::electLeader);
    servePartitionChange(
        ReassignPartition.class, ReassignPartition::partition, PartitionReassignments::reassign);
    serve(
        RemoveNode.class,
        (delta, request) -> {
          PartitionReassignments.removeNode(delta, request);
          return request.node();
        });
    serve(Balance.class, PlacementControl::balance);
    serveAccess();
    dependencies.view().watch(loop, this::reconcile);
    dependencies.liveness().onChange(() -> loop.execute(this::reconcile));
    loop.every(RECONCILE_INTERVAL_MS, this::reconcile);
    return rpc.open().onSuccess(unused -> reconcile());
  }

  private ControllerResult<QuorumStatus> quorum() {
    return new ControllerResult<>(dependencies.log().describeQuorum(loop.nowMs()), 0);
  }

  private void serveAccess() {
    serve(
        ChangeUser.class,
        (delta, request) -> AccessControl.changeUser(delta, request, loop.nowMs()));
    serve(ChangeQuota.class, AccessControl::changeQuota);
    serve(
        RevokeToken.class,
        (delta, request) -> AccessControl.revoke(delta, request.revocation(), loop.nowMs()));
    serve(AddAcl.class, AccessControl::addAcl);
    serve(RemoveAcls.class, AccessControl::removeAcls);
    serve(LogIn.class, (delta, request) -> AccessControl.logIn(delta, request, loop.nowMs()));
    serve(
        LogOut.class,
        (delta, request) ->
            AccessControl.logOut(delta, login -> login.digest().equals(request.digest())));
  }

  private <R, Q extends ControllerRequest<R>> void serve(
      Class<Q> type, BiFunction<MetadataDelta, Q, R> rule) {
    rpc.serve(type, request -> queue.submit(delta -> rule.apply(delta, request)));
  }

  private <Q extends ControllerRequest<PartitionState>> void servePartitionChange(
      Class<Q> type, Function<Q, PartitionId> partition, BiConsumer<MetadataDelta, Q> rule) {
    this.<PartitionState, Q>serve(
        type,
        (delta, request) -> {
          rule.accept(delta, request);
          return delta.partitionState(partition.apply(request));
        });
  }

  private Future<ControllerResult<PartitionState>> electLeader(ElectLeader request) {
    PartitionId id = request.partition();
    return request.unclean()
        ? uncleanRecovery.electUncleanly(id)
        : queue.submit(
            delta -> {
              LeaderElection.electPreferred(delta, id);
              return delta.partitionState(id);
            });
  }

  /**
   * Ids keep up with the clock, so metadata that is restored from a backup gives out none that a
   * log or a running producer has. A write under a reused id would be dropped as a repeat.
   */
  private Long allocateProducerIds(MetadataDelta delta, AllocateProducerIds request) {
    long first =
        Math.max(
            delta.withStalePartitionStates().nextProducerId(), loop.nowMs() * PRODUCER_IDS_PER_MS);
    delta.apply(new MetadataChange.ProducerIdsAllocated(first + request.count()));
    return first;
  }

  private void reconcile() {
    if (reconcilePending || !queue.isActive()) {
      return;
    }
    reconcilePending = true;
    queue
        .submit(
            delta -> {
              reconcilePending = false;
              partitionAdder.removeAbandonedMarks(delta);
              AccessControl.dropExpiredRevocations(delta, loop.nowMs());
              return reconciler.reconcile(
                  delta,
                  dependencies.liveness().alive(),
                  dependencies.liveness().gone(),
                  loop.monotonicMs());
            })
        .onFailure(unused -> reconcilePending = false)
        .onSuccess(
            reconciled -> {
              // Before nodes are reconciled, this node may still be registered as its previous
              // incarnation, and would query verticles that are not deployed yet. A call within a
              // node has no timeout.
              if (reconciled.value()) {
                uncleanRecovery.start();
              }
            });
  }
}
