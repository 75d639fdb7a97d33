package dev.millrace.simulation;

import dev.millrace.bus.Address;
import dev.millrace.bus.Courier;
import dev.millrace.bus.Request;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.Placement;
import dev.millrace.metadata.Topic;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Refusal;
import java.util.Optional;
import java.util.function.Consumer;

/** A partition's leader as some node believes, rightly or not. Clients reach every node. */
record Route(Machine leader, int epoch, Address owner) {
  static Optional<Route> find(Cluster cluster, PartitionId id) {
    Metadata metadata = cluster.dice.pick(cluster.machines()).view().current();
    Topic topic = metadata.find(id.topicId());
    if (topic == null || !topic.has(id.index())) {
      return Optional.empty();
    }
    Placement placement = topic.partitions().get(id.index());
    return Optional.ofNullable(metadata.member(placement.leader()))
        .map(
            member ->
                new Route(
                    cluster.machine(member.id()),
                    placement.leaderEpoch(),
                    member.node().ownerOf(id)));
  }

  /** No answer comes from a node that is dead, or dies. */
  <R> void ask(Request<R> request, Consumer<R> onAnswer, Consumer<ErrorCode> onRefusal) {
    Courier courier = leader.frontEnd();
    Run run = leader.run();
    // Handled in a task of their own, since a future would swallow a broken invariant.
    run.execute(
        () ->
            courier
                .ask(owner, request)
                .onSuccess(answer -> run.execute(() -> onAnswer.accept(answer)))
                .onFailure(cause -> run.execute(() -> onRefusal.accept(Refusal.of(cause).code()))));
  }
}
