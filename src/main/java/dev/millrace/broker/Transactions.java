package dev.millrace.broker;

import static dev.millrace.partition.PartitionRequest.ANY_EPOCH;

import dev.millrace.bus.Courier;
import dev.millrace.group.api.Claim;
import dev.millrace.group.api.CommittedOffset;
import dev.millrace.group.api.TransactionalOffsets.FetchStable;
import dev.millrace.metadata.ControllerClient;
import dev.millrace.metadata.ControllerRequest.OpenTransactionsLog;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.Placement;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.access.Operation;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Principal;
import dev.millrace.model.Refusal;
import dev.millrace.partition.KeyedWrite;
import dev.millrace.partition.Owners;
import dev.millrace.partition.PartitionRequest.WriteMarker;
import dev.millrace.record.Marker;
import dev.millrace.security.Authorizer;
import dev.millrace.security.Resource;
import dev.millrace.transaction.TransactionService;
import dev.millrace.transaction.api.ListTransactions;
import dev.millrace.transaction.api.Overview;
import dev.millrace.transaction.api.Parts;
import dev.millrace.transaction.api.ProducerEpoch;
import dev.millrace.transaction.api.TransactionRequest;
import dev.millrace.transaction.api.TransactionRequest.Describe;
import dev.millrace.transaction.api.TransactionRequest.End;
import dev.millrace.transaction.api.TransactionRequest.Enlist;
import dev.millrace.transaction.api.TransactionRequest.Enlisted;
import dev.millrace.transaction.api.TransactionRequest.Init;
import io.vertx.core.Future;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Beginning, ending and inspecting transactions. */
public final class Transactions {
  private static final int MARKER_TIMEOUT_MS = 5_000;

  /** Which coordinator a request is for. */
  public enum Reach {
    /** This node's, for Kafka clients, which find the coordinator's node themselves. */
    HERE,
    ANYWHERE
  }

  private final Broker broker;
  private final Courier courier;
  private final MetadataView view;
  private final ControllerClient controller;
  private final Owners owners;
  private final Authorizer authorizer;
  private Future<?> opening = Future.succeededFuture();

  Transactions(
      Broker broker,
      Courier courier,
      MetadataView view,
      ControllerClient controller,
      Owners owners,
      Authorizer authorizer) {
    this.broker = broker;
    this.courier = courier;
    this.view = view;
    this.controller = controller;
    this.owners = owners;
    this.authorizer = authorizer;
  }

  /** A producer in this process. It fences the id's last holder, and aborts its transaction. */
  public Future<TransactionalProducer> open(Principal who, String transactionalId, int timeoutMs) {
    return Backoff.retry(
            broker.loop(), () -> init(who, Reach.ANYWHERE, transactionalId, timeoutMs, null))
        .map(producer -> new TransactionalProducer(broker, who, transactionalId, producer));
  }

  /** A group's offsets once no open transaction can change them, which it waits a while for. */
  public Future<List<CommittedOffset>> stableOffsets(
      Principal who, String groupId, List<PartitionId> partitions) {
    var outsider = new Claim("", null, -1, broker.groups().connection(0));
    var request = new FetchStable(groupId, outsider, partitions);
    return Backoff.retry(
        broker.loop(),
        () ->
            broker
                .groups()
                .ask(who, request)
                .map(
                    stable -> {
                      if (partitions.stream().anyMatch(stable.unstable()::contains)) {
                        throw new Refusal(
                            ErrorCode.UNSTABLE_OFFSET_COMMIT,
                            "An open transaction has offsets of group " + groupId);
                      }
                      return stable.offsets();
                    }));
  }

  /** The number of the node that coordinates the id. */
  public Future<Integer> coordinatorOf(Principal who, String transactionalId) {
    return openLog(who, Operation.DESCRIBE, transactionalId)
        .map(unused -> leaderOf(transactionalId));
  }

  /** See {@link Init}. */
  public Future<ProducerEpoch> init(
      Principal who,
      Reach reach,
      String transactionalId,
      int timeoutMs,
      @Nullable ProducerEpoch current) {
    return openLog(who, Operation.WRITE, transactionalId)
        .compose(unused -> spareId())
        .compose(
            spareId -> ask(who, reach, new Init(transactionalId, timeoutMs, current, spareId)));
  }

  public Future<Enlisted> enlist(Principal who, Reach reach, Enlist request) {
    return Attempt.of(
        () -> {
          authorizer.require(
              who, Operation.WRITE, Resource.transactionalId(request.transactionalId()));
          for (String group : request.parts().groups()) {
            authorizer.require(who, Operation.READ, Resource.group(group));
          }
          for (PartitionId partition : request.parts().partitions()) {
            authorizer.require(who, Operation.WRITE, partition.topicId());
            requireWritable(partition);
          }
          return ask(who, reach, request);
        });
  }

  /** The position at which the coordinator vouches for offsets of the group. */
  public Future<Long> vouchForOffsets(
      Principal who, String transactionalId, ProducerEpoch producer, String groupId, boolean adds) {
    return enlist(
            who,
            Reach.ANYWHERE,
            new Enlist(transactionalId, producer, Parts.ofGroup(groupId), adds))
        .map(
            enlisted -> {
              if (enlisted.outside().count() > 0) {
                throw new Refusal(
                    ErrorCode.TRANSACTION_ABORTABLE, "The group is not in an open transaction");
              }
              return enlisted.position();
            });
  }

  /** See {@link End}. */
  public Future<ProducerEpoch> end(
      Principal who,
      Reach reach,
      String transactionalId,
      ProducerEpoch producer,
      boolean commits,
      boolean bumps) {
    Future<Long> spare =
        bumps && producer.isLast()
            ? spareId()
            : Future.succeededFuture(TransactionRequest.NO_SPARE_ID);
    return spare.compose(
        spareId -> ask(who, reach, new End(transactionalId, producer, commits, bumps, spareId)));
  }

  public Future<Overview> describeHere(Principal who, String transactionalId) {
    return ask(who, Reach.HERE, new Describe(transactionalId));
  }

  /** The transactional ids that this node coordinates. */
  public Future<List<Overview>> listHere(Principal who) {
    return courier
        .ask(TransactionService.addressOn(broker.node()), new ListTransactions())
        .map(
            all ->
                all.stream()
                    .filter(
                        it ->
                            authorizer.may(
                                who,
                                Operation.DESCRIBE,
                                Resource.transactionalId(it.transactionalId())))
                    .toList());
  }

  /** For an operator who ends a transaction in one partition, without its coordinator. */
  public Future<Void> writeMarker(
      Principal who,
      String topic,
      int index,
      ProducerEpoch producer,
      boolean commits,
      int coordinatorEpoch) {
    return Attempt.of(
        () -> {
          if (!authorizer.may(who, Operation.CLUSTER_ACTION, Resource.CLUSTER)) {
            authorizer.require(who, Operation.ALTER, Resource.CLUSTER);
          }
          PartitionId partition = view.current().require(topic).partition(index);
          requireWritable(partition);
          if (producer.id() < 0 || producer.epoch() < 0 || KeyedWrite.isKeyed(producer.id())) {
            throw new Refusal(
                ErrorCode.INVALID_PRODUCER_EPOCH,
                "No producer has the id and epoch of this marker");
          }
          var marker =
              new Marker(
                  producer.id(), producer.epoch(), commits, coordinatorEpoch, Marker.NO_DECISION);
          return courier.ask(
              owners.of(partition),
              new WriteMarker(partition, ANY_EPOCH, marker, MARKER_TIMEOUT_MS));
        });
  }

  boolean mayWrite(Principal who, String transactionalId) {
    return authorizer.may(who, Operation.WRITE, Resource.transactionalId(transactionalId));
  }

  private <R> Future<R> ask(Principal who, Reach reach, TransactionRequest<R> request) {
    return Attempt.of(
        () -> {
          Operation needed = request instanceof Describe ? Operation.DESCRIBE : Operation.WRITE;
          authorizer.require(who, needed, Resource.transactionalId(request.transactionalId()));
          int node = reach == Reach.HERE ? broker.node() : leaderOf(request.transactionalId());
          return courier.ask(TransactionService.addressOn(node), request);
        });
  }

  private void requireWritable(PartitionId partition) {
    Topic topic = view.current().find(partition.topicId());
    if (topic != null) {
      Topics.requireWritable(topic);
    }
  }

  private int leaderOf(String transactionalId) {
    int partition = TransactionRequest.partitionOf(transactionalId);
    int node = view.current().leaderOf(Topic.TRANSACTIONS, partition);
    if (node == Placement.NO_LEADER) {
      throw new Refusal(ErrorCode.COORDINATOR_NOT_AVAILABLE, "A coordinator is being elected");
    }
    return node;
  }

  private Future<?> openLog(Principal who, Operation operation, String transactionalId) {
    Resource id = Resource.transactionalId(transactionalId);
    if (!authorizer.may(who, operation, id)) {
      return Future.failedFuture(authorizer.refusal(who, operation, id));
    }
    if (opening.isComplete() && view.current().find(Topic.TRANSACTIONS) == null) {
      opening = controller.ask(new OpenTransactionsLog()).recover(Transactions::unavailable);
      return opening;
    }
    return opening.isComplete() ? Future.succeededFuture() : opening;
  }

  private Future<Long> spareId() {
    return broker.producerIds().next(Principal.NODE).recover(Transactions::unavailable);
  }

  /** Whatever ails the controller, a producer should come back later. */
  private static <T> Future<T> unavailable(Throwable failure) {
    return Future.failedFuture(
        new Refusal(ErrorCode.COORDINATOR_NOT_AVAILABLE, Refusal.of(failure).getMessage()));
  }
}
