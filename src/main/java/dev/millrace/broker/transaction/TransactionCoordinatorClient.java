package dev.millrace.broker.transaction;

import static dev.millrace.partition.api.PartitionRequest.ANY_EPOCH;

import dev.millrace.audit.AuditEvent;
import dev.millrace.broker.admin.TopicManager;
import dev.millrace.broker.rpc.Futures;
import dev.millrace.bus.RpcEndpoint;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.access.Operation;
import dev.millrace.metadata.controller.ControllerClient;
import dev.millrace.metadata.controller.ControllerRequest.EnsureTransactionsTopic;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Principal;
import dev.millrace.partition.api.IdempotencyKeyWrite;
import dev.millrace.partition.api.PartitionOwners;
import dev.millrace.partition.api.PartitionRequest.WriteTxnMarker;
import dev.millrace.record.TransactionMarker;
import dev.millrace.security.Authorizer;
import dev.millrace.security.Resource;
import dev.millrace.transaction.TransactionService;
import dev.millrace.transaction.api.ListTransactions;
import dev.millrace.transaction.api.ProducerIdAndEpoch;
import dev.millrace.transaction.api.TransactionParticipants;
import dev.millrace.transaction.api.TransactionRequest;
import dev.millrace.transaction.api.TransactionRequest.AddToTxn;
import dev.millrace.transaction.api.TransactionRequest.AddToTxnResult;
import dev.millrace.transaction.api.TransactionRequest.DescribeTransaction;
import dev.millrace.transaction.api.TransactionRequest.EndTxn;
import dev.millrace.transaction.api.TransactionRequest.InitProducerId;
import dev.millrace.transaction.api.TransactionSummary;
import io.vertx.core.Future;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Authorizes transaction requests, and sends each to its transactional id's coordinator. */
public final class TransactionCoordinatorClient {
  private static final int MARKER_TIMEOUT_MS = 5_000;

  /** Which coordinator a request is for. */
  public enum Routing {
    /** This node's, for Kafka clients, which find the coordinator's node themselves. */
    LOCAL,
    CLUSTER
  }

  private final RpcEndpoint rpc;
  private final MetadataView view;
  private final ControllerClient controller;
  private final PartitionOwners owners;
  private final ProducerIdManager producerIds;
  private final Authorizer authorizer;
  private Future<?> topicCreation = Future.succeededFuture();

  public TransactionCoordinatorClient(
      RpcEndpoint rpc,
      MetadataView view,
      ControllerClient controller,
      PartitionOwners owners,
      ProducerIdManager producerIds,
      Authorizer authorizer) {

    this.rpc = rpc;
    this.view = view;
    this.controller = controller;
    this.owners = owners;
    this.producerIds = producerIds;
    this.authorizer = authorizer;
  }

  /** The number of the node that coordinates the id. */
  public Future<Integer> coordinatorOf(Principal principal, String transactionalId) {
    return ensureStateTopic(principal, Operation.DESCRIBE, transactionalId)
        .map(unused -> leaderOf(transactionalId));
  }

  /** Creates the transactions' topic on first use. See {@link InitProducerId}. */
  public Future<ProducerIdAndEpoch> init(
      Principal principal,
      Routing routing,
      String transactionalId,
      int timeoutMs,
      @Nullable ProducerIdAndEpoch current) {
    return ensureStateTopic(principal, Operation.WRITE, transactionalId)
        .compose(unused -> spareId())
        .compose(
            spareId ->
                call(
                    principal,
                    routing,
                    new InitProducerId(transactionalId, timeoutMs, current, spareId)));
  }

  public Future<AddToTxnResult> addToTransaction(
      Principal principal, Routing routing, AddToTxn request) {
    return Futures.attempt(
        () -> {
          authorizer.require(
              principal, Operation.WRITE, Resource.transactionalId(request.transactionalId()));
          for (String group : request.participants().groups()) {
            authorizer.require(principal, Operation.READ, Resource.group(group));
          }
          for (PartitionId partition : request.participants().partitions()) {
            authorizer.require(principal, Operation.WRITE, partition.topicId());
            requireWritable(principal, partition);
          }
          return call(principal, routing, request);
        });
  }

  /**
   * Verifies that the group is in the open transaction, or adds it. Completes with the position in
   * the transaction log at which that held.
   */
  public Future<Long> verifyOffsets(
      Principal principal,
      String transactionalId,
      ProducerIdAndEpoch producer,
      String groupId,
      boolean adds) {
    return addToTransaction(
            principal,
            Routing.CLUSTER,
            new AddToTxn(transactionalId, producer, TransactionParticipants.ofGroup(groupId), adds))
        .map(
            added -> {
              if (added.missing().count() > 0) {
                throw new BrokerException(
                    ErrorCode.TRANSACTION_ABORTABLE, "The group is not in an open transaction");
              }
              return added.position();
            });
  }

  /** See {@link EndTxn}. */
  public Future<ProducerIdAndEpoch> end(
      Principal principal,
      Routing routing,
      String transactionalId,
      ProducerIdAndEpoch producer,
      boolean commits,
      boolean bumpsEpoch) {
    Future<Long> spare =
        bumpsEpoch && producer.isLastEpoch()
            ? spareId()
            : Future.succeededFuture(TransactionRequest.NO_SPARE_PRODUCER_ID);
    return spare.compose(
        spareId ->
            call(
                principal,
                routing,
                new EndTxn(transactionalId, producer, commits, bumpsEpoch, spareId)));
  }

  public Future<TransactionSummary> describeLocal(Principal principal, String transactionalId) {
    return call(principal, Routing.LOCAL, new DescribeTransaction(transactionalId));
  }

  /** The transactional ids that this node coordinates. */
  public Future<List<TransactionSummary>> listLocal(Principal principal) {
    return rpc.call(TransactionService.addressOn(rpc.address().node()), new ListTransactions())
        .map(
            all ->
                all.stream()
                    .filter(
                        it ->
                            authorizer.isAllowed(
                                principal,
                                Operation.DESCRIBE,
                                Resource.transactionalId(it.transactionalId())))
                    .toList());
  }

  /** For an operator who ends a transaction in one partition, without its coordinator. */
  public Future<Void> writeMarker(
      Principal principal,
      String topic,
      int index,
      ProducerIdAndEpoch producer,
      boolean commits,
      int coordinatorEpoch) {
    AuditEvent attempt =
        AuditEvent.of(
                principal, commits ? "transaction.commit" : "transaction.abort", "topic:" + topic)
            .with("partition", index)
            .with("producer", producer.id());
    return Futures.attempt(
        () -> {
          if (!authorizer.isAllowed(principal, Operation.CLUSTER_ACTION, Resource.CLUSTER)) {
            authorizer.require(principal, Operation.ALTER, Resource.CLUSTER, attempt);
          }
          PartitionId partition = view.current().require(topic).partition(index);
          requireWritable(principal, partition);
          if (producer.id() < 0
              || producer.epoch() < 0
              || IdempotencyKeyWrite.isKeyProducerId(producer.id())) {
            throw new BrokerException(
                ErrorCode.INVALID_PRODUCER_EPOCH,
                "No producer has the id and epoch of this marker");
          }
          var marker =
              new TransactionMarker(
                  producer.id(),
                  producer.epoch(),
                  commits,
                  coordinatorEpoch,
                  TransactionMarker.NO_DECISION_POSITION);
          var write = new WriteTxnMarker(partition, ANY_EPOCH, marker, MARKER_TIMEOUT_MS);
          return authorizer.audit().change(attempt, () -> rpc.call(owners.of(partition), write));
        });
  }

  public boolean mayWrite(Principal principal, String transactionalId) {
    return authorizer.isAllowed(
        principal, Operation.WRITE, Resource.transactionalId(transactionalId));
  }

  private <R> Future<R> call(Principal principal, Routing routing, TransactionRequest<R> request) {
    return Futures.attempt(
        () -> {
          Operation needed =
              request instanceof DescribeTransaction ? Operation.DESCRIBE : Operation.WRITE;
          authorizer.require(
              principal, needed, Resource.transactionalId(request.transactionalId()));
          int node =
              routing == Routing.LOCAL ? rpc.address().node() : leaderOf(request.transactionalId());
          return rpc.call(TransactionService.addressOn(node), request);
        });
  }

  private void requireWritable(Principal principal, PartitionId partition) {
    Topic topic = view.current().find(partition.topicId());
    if (topic != null) {
      TopicManager.requireWritable(authorizer, principal, topic);
    }
  }

  private int leaderOf(String transactionalId) {
    int partition = TransactionRequest.partitionOf(transactionalId);
    int node = view.current().leaderOf(Topic.TRANSACTIONS, partition);
    if (node == PartitionState.NO_LEADER) {
      throw new BrokerException(
          ErrorCode.COORDINATOR_NOT_AVAILABLE, "A coordinator is being elected");
    }
    return node;
  }

  private Future<?> ensureStateTopic(
      Principal principal, Operation operation, String transactionalId) {
    Resource id = Resource.transactionalId(transactionalId);
    if (!authorizer.isAllowed(principal, operation, id)) {
      return Future.failedFuture(authorizer.authorizationError(principal, operation, id));
    }
    if (topicCreation.isComplete() && view.current().find(Topic.TRANSACTIONS) == null) {
      topicCreation =
          controller
              .call(new EnsureTransactionsTopic())
              .recover(TransactionCoordinatorClient::unavailable);
      return topicCreation;
    }
    return topicCreation.isComplete() ? Future.succeededFuture() : topicCreation;
  }

  private Future<Long> spareId() {
    return producerIds.next(Principal.NODE).recover(TransactionCoordinatorClient::unavailable);
  }

  /** Makes any failure of the controller retriable for the producer. */
  private static <T> Future<T> unavailable(Throwable failure) {
    return Future.failedFuture(
        new BrokerException(
            ErrorCode.COORDINATOR_NOT_AVAILABLE, BrokerException.of(failure).getMessage()));
  }
}
