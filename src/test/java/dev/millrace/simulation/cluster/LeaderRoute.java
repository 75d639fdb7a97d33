package dev.millrace.simulation.cluster;

import dev.millrace.bus.Address;
import dev.millrace.bus.Request;
import dev.millrace.bus.RpcEndpoint;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Topic;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import java.util.Optional;
import java.util.function.Consumer;

/** A partition's leader as some node believes, rightly or not. Clients reach every node. */
public record LeaderRoute(SimulatedMachine leader, int epoch, Address owner) {
  public static Optional<LeaderRoute> find(SimulatedCluster cluster, PartitionId id) {
    Metadata metadata = cluster.random.pick(cluster.machines()).view().current();
    Topic topic = metadata.find(id.topicId());
    if (topic == null || !topic.has(id.index())) {
      return Optional.empty();
    }
    PartitionState partitionState = topic.partitions().get(id.index());
    return Optional.ofNullable(metadata.registration(partitionState.leader()))
        .map(
            registration ->
                new LeaderRoute(
                    cluster.machine(registration.id()),
                    partitionState.leaderEpoch(),
                    registration.node().ownerOf(id)));
  }

  /** No response comes from a node that is dead, or dies. */
  public <R> void call(Request<R> request, Consumer<R> onResponse, Consumer<ErrorCode> onError) {
    RpcEndpoint rpc = leader.rpc();
    SimulatedLoop loop = leader.loop();
    // Handled in a task of their own, since a future would swallow a broken invariant.
    loop.execute(
        () ->
            rpc.call(owner, request)
                .onSuccess(response -> loop.execute(() -> onResponse.accept(response)))
                .onFailure(
                    cause -> loop.execute(() -> onError.accept(BrokerException.of(cause).code()))));
  }
}
