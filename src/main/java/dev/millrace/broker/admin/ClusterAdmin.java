package dev.millrace.broker.admin;

import dev.millrace.audit.AuditEvent;
import dev.millrace.broker.rpc.Futures;
import dev.millrace.bus.RpcEndpoint;
import dev.millrace.metadata.ClusterHealth;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.access.Operation;
import dev.millrace.metadata.controller.ControllerClient;
import dev.millrace.metadata.controller.ControllerRequest;
import dev.millrace.metadata.controller.ControllerRequest.Balance;
import dev.millrace.metadata.controller.ControllerRequest.BalancePlan;
import dev.millrace.metadata.controller.ControllerRequest.RemoveNode;
import dev.millrace.metadata.store.QuorumStatus;
import dev.millrace.model.Principal;
import dev.millrace.security.Authorizer;
import dev.millrace.security.Resource;
import io.vertx.core.Future;
import java.util.OptionalInt;
import java.util.function.Function;

/** Cluster administration: leader elections, reassignments and the removal of nodes. */
public final class ClusterAdmin {
  private final ControllerClient controller;
  private final RpcEndpoint rpc;
  private final MetadataView view;
  private final Authorizer authorizer;

  public ClusterAdmin(
      ControllerClient controller, RpcEndpoint rpc, MetadataView view, Authorizer authorizer) {
    this.rpc = rpc;
    this.authorizer = authorizer;
    this.controller = controller;
    this.view = view;
  }

  /**
   * The metadata with every topic, for cluster operators. Throws if the user may not do the
   * operation.
   */
  public Metadata metadata(Principal principal, Operation onCluster) {
    authorizer.require(principal, onCluster, Resource.CLUSTER);
    return view.current();
  }

  /** Runs the action on {@link #metadata}, or fails if the user is not authorized. */
  public <R> Future<R> withMetadata(
      Principal principal, Operation onCluster, Function<Metadata, Future<R>> action) {
    return Futures.attempt(() -> action.apply(metadata(principal, onCluster)));
  }

  public Future<ClusterReport> report(Principal principal) {
    return withMetadata(
            principal, Operation.DESCRIBE, unused -> DamageReport.collect(rpc, health()))
        .map(damage -> new ClusterReport(rpc.address().node(), health(), damage));
  }

  /** Its metadata has every topic, so show only those that the user may see. */
  public ClusterHealth health() {
    return view.health();
  }

  public Future<QuorumStatus> quorum(Principal principal) {
    return withMetadata(
        principal,
        Operation.DESCRIBE,
        metadata -> controller.call(new ControllerRequest.DescribeQuorum()));
  }

  /** Empty while this node cannot reach a majority. */
  public OptionalInt controller(Principal principal) {
    return view.controller();
  }

  /** Elects a leader for a partition, or reassigns the partition. */
  public Future<PartitionState> electOrReassign(
      Principal principal, ControllerRequest<PartitionState> request) {
    AuditEvent attempt = AdminEvents.attempt(principal, request, view.current());
    return alter(principal, request, attempt, state -> attempt.with("leader", state.leader()));
  }

  /**
   * Completes once the reassignment of the node's replicas has begun. The node is removed when that
   * has finished.
   */
  public Future<Integer> remove(Principal principal, int node) {
    AuditEvent attempt = AuditEvent.of(principal, "node.remove", "node:" + node);
    return alter(principal, new RemoveNode(node), attempt, unused -> attempt);
  }

  /** A dry run needs the same right, since planning takes the controller's time. */
  public Future<BalancePlan> balance(Principal principal, Balance request) {
    AuditEvent attempt =
        AuditEvent.of(principal, "cluster.balance", AuditEvent.CLUSTER).dryRunIf(request.dryRun());
    return alter(principal, request, attempt, plan -> AdminEvents.planned(attempt, plan));
  }

  private <R> Future<R> alter(
      Principal principal,
      ControllerRequest<R> request,
      AuditEvent attempt,
      Function<R, AuditEvent> accepted) {
    return Futures.attempt(
        () -> {
          authorizer.require(principal, Operation.ALTER, Resource.CLUSTER, attempt);
          return authorizer.audit().change(attempt, () -> controller.call(request), accepted);
        });
  }
}
