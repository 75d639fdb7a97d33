package dev.millrace.transaction;

import dev.millrace.bus.Loop;
import dev.millrace.bus.RpcEndpoint;
import dev.millrace.coordinator.CoordinatorLogger;
import dev.millrace.group.GroupService;
import dev.millrace.group.api.GroupRequest;
import dev.millrace.group.api.TxnOffsetRequest.CompleteTransaction;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.controller.ControllerClient;
import dev.millrace.model.Backoff;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.partition.api.PartitionOwners;
import dev.millrace.partition.api.PartitionRequest.WriteTxnMarker;
import dev.millrace.record.TransactionMarker;
import dev.millrace.transaction.api.ProducerIdAndEpoch;
import dev.millrace.transaction.api.TransactionRequest;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/**
 * Writes a decision's commit or abort marker to each of its partitions and groups, on whichever
 * node, and retries with backoff until all have it.
 */
final class TransactionMarkerSender {
  private static final int COMMIT_TIMEOUT_MS = 5_000;
  private static final Backoff BACKOFF = new Backoff(10, 500);
  private static final int ATTEMPTS_PER_WARNING = 60;

  private final Loop loop;
  private final RpcEndpoint rpc;
  private final MetadataView view;
  private final PartitionOwners owners;
  private final CoordinatorLogger logger;
  private final ControllerClient controller;

  TransactionMarkerSender(
      Loop loop,
      RpcEndpoint rpc,
      MetadataView view,
      PartitionOwners owners,
      CoordinatorLogger logger) {
    this.loop = loop;
    this.rpc = rpc;
    this.view = view;
    this.owners = owners.acrossNodes(view);
    this.logger = logger;
    controller = new ControllerClient(loop, rpc, view);
  }

  /** Never fails. It stops retrying, and never completes, once {@code isCurrent} is false. */
  Future<?> writeMarkers(
      TransactionDecision decision, int coordinatorEpoch, BooleanSupplier isCurrent) {
    ProducerIdAndEpoch producer = decision.producer();
    var marker =
        new TransactionMarker(
            producer.id(),
            producer.epoch(),
            decision.commits(),
            coordinatorEpoch,
            decision.position());
    List<Supplier<Future<?>>> sends = new ArrayList<>();
    decision
        .participants()
        .partitions()
        .forEach(each -> sends.add(() -> toPartition(decision, each, marker)));
    decision.participants().groups().forEach(each -> sends.add(() -> toGroup(each, marker)));
    List<Future<Void>> written = new ArrayList<>();
    for (Supplier<Future<?>> send : sends) {
      var pending =
          new PendingMarker(decision.transactionalId(), send, isCurrent, Promise.promise());
      written.add(pending.done().future());
      attempt(pending, 0);
    }
    return Future.all(written);
  }

  private record PendingMarker(
      String transactionalId,
      Supplier<Future<?>> send,
      BooleanSupplier isCurrent,
      Promise<Void> done) {}

  private void attempt(PendingMarker pending, int failures) {
    if (!pending.isCurrent().getAsBoolean()) {
      return;
    }
    pending
        .send()
        .get()
        .onSuccess(unused -> pending.done().complete())
        .onFailure(
            failure -> {
              if ((failures + 1) % ATTEMPTS_PER_WARNING == 0) {
                logger.warn(
                    "The transaction of '%s' cannot be ended yet: %s"
                        .formatted(pending.transactionalId(), failure.getMessage()));
              }
              loop.after(BACKOFF.delayMs(failures), () -> attempt(pending, failures + 1));
            });
  }

  /**
   * A deleted topic needs no marker. An unknown one may only mean that this node's metadata is
   * behind.
   */
  private Future<?> toPartition(
      TransactionDecision decision, PartitionId partition, TransactionMarker marker) {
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
   * Both epochs come from one version of the metadata. So a replaced coordinator sends a stale
   * leader epoch, and any leader elected since the producer's next transaction began rejects its
   * marker.
   */
  private Future<Void> write(
      TransactionDecision decision, PartitionId partition, TransactionMarker marker) {
    Metadata metadata = view.current();
    Topic topic = metadata.find(partition.topicId());
    int logPartition = TransactionRequest.partitionOf(decision.transactionalId());
    int coordinatorEpoch =
        metadata.require(Topic.TRANSACTIONS).partitions().get(logPartition).leaderEpoch();
    if (topic == null
        || !topic.has(partition.index())
        || coordinatorEpoch != marker.coordinatorEpoch()) {
      return Future.failedFuture(
          new BrokerException(ErrorCode.UNKNOWN_LEADER_EPOCH, "The metadata is changing"));
    }
    int epoch = topic.partitions().get(partition.index()).leaderEpoch();
    return rpc.call(
        owners.of(partition), new WriteTxnMarker(partition, epoch, marker, COMMIT_TIMEOUT_MS));
  }

  private Future<?> toGroup(String groupId, TransactionMarker marker) {
    int node = view.current().leaderOf(Topic.GROUPS, GroupRequest.partitionOf(groupId));
    if (node == PartitionState.NO_LEADER) {
      return Future.failedFuture(
          new BrokerException(
              ErrorCode.COORDINATOR_NOT_AVAILABLE, "Group " + groupId + " has no coordinator"));
    }
    return rpc.call(
        GroupService.addressOn(node),
        new CompleteTransaction(
            groupId, marker.producerId(), marker.isCommit(), marker.decisionPosition()));
  }
}
