package dev.millrace.transaction;

import dev.millrace.bus.Courier;
import dev.millrace.bus.Loop;
import dev.millrace.coordinator.Notices;
import dev.millrace.group.GroupVerticle;
import dev.millrace.group.api.GroupRequest;
import dev.millrace.group.api.TransactionalOffsets.Settle;
import dev.millrace.metadata.ControllerClient;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.Placement;
import dev.millrace.metadata.Topic;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Refusal;
import dev.millrace.partition.Owners;
import dev.millrace.partition.PartitionRequest.WriteMarker;
import dev.millrace.record.Marker;
import dev.millrace.transaction.api.ProducerEpoch;
import dev.millrace.transaction.api.TransactionRequest;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/**
 * Takes decisions to their partitions and groups, wherever those are, until each has its marker.
 */
final class Markers {
  private static final int COMMIT_TIMEOUT_MS = 5_000;
  private static final long FIRST_PAUSE_MS = 10;
  private static final long LONGEST_PAUSE_MS = 500;
  private static final int TRIES_A_WARNING = 60;

  private final Loop loop;
  private final Courier courier;
  private final MetadataView view;
  private final Owners owners;
  private final Notices notices;
  private final ControllerClient controller;

  Markers(Loop loop, Courier courier, MetadataView view, Owners owners, Notices notices) {
    this.loop = loop;
    this.courier = courier;
    this.view = view;
    this.owners = owners.acrossNodes(view);
    this.notices = notices;
    controller = new ControllerClient(loop, courier, view);
  }

  /** Never fails. It stops, and never completes, once it {@code isWanted} no more. */
  Future<?> deliver(Decision decision, int coordinatorEpoch, BooleanSupplier isWanted) {
    ProducerEpoch producer = decision.producer();
    var marker =
        new Marker(
            producer.id(),
            producer.epoch(),
            decision.commits(),
            coordinatorEpoch,
            decision.position());
    List<Supplier<Future<?>>> sends = new ArrayList<>();
    decision
        .parts()
        .partitions()
        .forEach(each -> sends.add(() -> toPartition(decision, each, marker)));
    decision.parts().groups().forEach(each -> sends.add(() -> toGroup(each, marker)));
    List<Future<Void>> arrivals = new ArrayList<>();
    for (Supplier<Future<?>> send : sends) {
      var errand = new Errand(decision.transactionalId(), send, isWanted, Promise.promise());
      arrivals.add(errand.done().future());
      attempt(errand, 0);
    }
    return Future.all(arrivals);
  }

  private record Errand(
      String transactionalId,
      Supplier<Future<?>> send,
      BooleanSupplier isWanted,
      Promise<Void> done) {}

  private void attempt(Errand errand, long failures) {
    if (!errand.isWanted().getAsBoolean()) {
      return;
    }
    errand
        .send()
        .get()
        .onSuccess(unused -> errand.done().complete())
        .onFailure(
            failure -> {
              if ((failures + 1) % TRIES_A_WARNING == 0) {
                notices.warn(
                    "The transaction of '%s' cannot be ended yet: %s"
                        .formatted(errand.transactionalId(), failure.getMessage()));
              }
              long pauseMs = Math.min(FIRST_PAUSE_MS << Math.min(failures, 16), LONGEST_PAUSE_MS);
              loop.after(pauseMs, () -> attempt(errand, failures + 1));
            });
  }

  /** A deleted topic needs no marker. One that this node merely lacks may be news to it. */
  private Future<?> toPartition(Decision decision, PartitionId partition, Marker marker) {
    if (view.current().wasDeleted(partition.topicId())) {
      return Future.succeededFuture();
    }
    if (view.current().find(partition.topicId()) != null) {
      return write(decision, partition, marker);
    }
    return controller
        .catchUp()
        .compose(
            version -> {
              Metadata metadata = view.current();
              boolean isGone =
                  metadata.version() >= version && metadata.find(partition.topicId()) == null;
              return isGone ? Future.succeededFuture() : write(decision, partition, marker);
            });
  }

  /**
   * Both epochs come from one version of the metadata. So a coordinator that has been replaced
   * reaches no leader that began after the producer's next transaction did.
   */
  private Future<Void> write(Decision decision, PartitionId partition, Marker marker) {
    Metadata metadata = view.current();
    Topic topic = metadata.find(partition.topicId());
    int own = TransactionRequest.partitionOf(decision.transactionalId());
    int ownEpoch = metadata.require(Topic.TRANSACTIONS).partitions().get(own).leaderEpoch();
    if (topic == null || !topic.has(partition.index()) || ownEpoch != marker.coordinatorEpoch()) {
      return Future.failedFuture(
          new Refusal(ErrorCode.UNKNOWN_LEADER_EPOCH, "The metadata is changing"));
    }
    int epoch = topic.partitions().get(partition.index()).leaderEpoch();
    return courier.ask(
        owners.of(partition), new WriteMarker(partition, epoch, marker, COMMIT_TIMEOUT_MS));
  }

  private Future<?> toGroup(String groupId, Marker marker) {
    int node = view.current().leaderOf(Topic.GROUPS, GroupRequest.partitionOf(groupId));
    if (node == Placement.NO_LEADER) {
      return Future.failedFuture(
          new Refusal(
              ErrorCode.COORDINATOR_NOT_AVAILABLE, "Group " + groupId + " has no coordinator"));
    }
    return courier.ask(
        GroupVerticle.addressOn(node),
        new Settle(groupId, marker.producerId(), marker.commits(), marker.decision()));
  }
}
