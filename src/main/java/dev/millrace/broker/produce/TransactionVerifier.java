package dev.millrace.broker.produce;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.rpc.LeaderRpc;
import dev.millrace.broker.transaction.TransactionCoordinatorClient;
import dev.millrace.broker.transaction.TransactionCoordinatorClient.Routing;
import dev.millrace.bus.Loop;
import dev.millrace.bus.RpcEndpoint;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Principal;
import dev.millrace.partition.api.PartitionOwners;
import dev.millrace.partition.api.PartitionRequest.Append;
import dev.millrace.partition.api.PartitionRequest.AppendResult;
import dev.millrace.partition.api.PartitionRequest.TransactionVerification;
import dev.millrace.record.Batch;
import dev.millrace.transaction.api.ProducerIdAndEpoch;
import dev.millrace.transaction.api.TransactionParticipants;
import dev.millrace.transaction.api.TransactionRequest.AddToTxn;
import dev.millrace.transaction.api.TransactionRequest.AddToTxnResult;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Verifies one client's transactional batches with the transaction coordinator, and forwards them
 * in the order given. One request per loop turn covers all of a producer's partitions.
 */
final class TransactionVerifier {
  private record Requester(
      Principal principal, ProduceTransaction transaction, ProducerIdAndEpoch producer) {}

  private record PendingVerification(
      Set<PartitionId> partitions, Promise<AddToTxnResult> response) {}

  /** A batch outside any transaction has no verification, and is queued only to keep its order. */
  private record QueuedBatch(
      ProduceBatch produce,
      ByteBuf batch,
      @Nullable Future<AddToTxnResult> verification,
      Promise<AppendResult> response) {}

  private final Loop loop;
  private final RpcEndpoint rpc;
  private final PartitionOwners owners;
  private final TransactionCoordinatorClient transactions;
  private final Queue<QueuedBatch> queue = new ArrayDeque<>();
  private Map<Requester, PendingVerification> unsent = new LinkedHashMap<>();

  /**
   * Where each transaction has its own producer epoch, a partition's verification holds throughout
   * it.
   */
  private final Map<PartitionId, Future<AddToTxnResult>> cached = new HashMap<>();

  private @Nullable Requester cachedFor;

  TransactionVerifier(
      Loop loop,
      RpcEndpoint rpc,
      PartitionOwners owners,
      TransactionCoordinatorClient transactions) {
    this.loop = loop;
    this.rpc = rpc;
    this.owners = owners;
    this.transactions = transactions;
  }

  boolean isIdle() {
    return queue.isEmpty();
  }

  /** Takes ownership of the batch, which has been validated. */
  Future<AppendResult> send(Principal principal, ProduceBatch produce, ByteBuf batch) {
    Batch header = Batch.of(batch);
    ProduceTransaction transaction = produce.transaction();
    Future<AddToTxnResult> verification = null;
    if (header.isTransactional() && transaction != null) {
      var producer = new ProducerIdAndEpoch(header.producerId(), header.producerEpoch());
      var requester = new Requester(principal, transaction, producer);
      verification = verificationFor(requester, produce.partitionId(), header.baseSequence() == 0);
    }
    var queued = new QueuedBatch(produce, batch, verification, Promise.promise());
    queue.add(queued);
    forwardVerified();
    return queued.response().future();
  }

  private Future<AddToTxnResult> verificationFor(
      Requester requester, PartitionId partition, boolean isFirst) {
    if (!requester.transaction().addsPartition()) {
      return verifyAtEndOfTurn(requester, partition);
    }
    if (!requester.equals(cachedFor)
        || !transactions.mayWrite(requester.principal(), requester.transaction().id())) {
      cached.clear();
      cachedFor = requester;
    }
    // A partition that has forgotten the producer accepts a first batch on any verification,
    // however old.
    if (isFirst) {
      cached.remove(partition);
    }
    return cached.computeIfAbsent(partition, unused -> verifyAtEndOfTurn(requester, partition));
  }

  private Future<AddToTxnResult> verifyAtEndOfTurn(Requester requester, PartitionId partition) {
    if (unsent.isEmpty()) {
      loop.endOfTurn(this::sendVerifications);
    }
    PendingVerification pending =
        unsent.computeIfAbsent(
            requester, unused -> new PendingVerification(new LinkedHashSet<>(), Promise.promise()));
    pending.partitions().add(partition);
    return pending.response().future();
  }

  private void sendVerifications() {
    Map<Requester, PendingVerification> sending = unsent;
    unsent = new LinkedHashMap<>();
    sending.forEach(
        (requester, pending) -> {
          ProduceTransaction transaction = requester.transaction();
          var request =
              new AddToTxn(
                  transaction.id(),
                  requester.producer(),
                  TransactionParticipants.of(pending.partitions()),
                  transaction.addsPartition());
          transactions
              .addToTransaction(requester.principal(), Routing.CLUSTER, request)
              .onComplete(
                  (added, failure) -> {
                    pending.response().complete(added, failure);
                    forwardVerified();
                  });
        });
  }

  private void forwardVerified() {
    for (QueuedBatch next = queue.peek();
        next != null && (next.verification() == null || next.verification().isComplete());
        next = queue.peek()) {
      queue.remove();
      forward(next).onComplete(next.response());
    }
  }

  private Future<AppendResult> forward(QueuedBatch queued) {
    Future<AddToTxnResult> verification = queued.verification();
    if (verification == null) {
      return append(queued, null);
    }
    PartitionId partition = queued.produce().partitionId();
    if (verification.failed()) {
      cached.remove(partition, verification);
      BrokerException reason = BrokerException.of(verification.cause());
      // The batch needs no verification if its transaction is open in the partition. Otherwise the
      // partition notes that it rejected the batch, and accepts no later batch before it.
      return reason.code().isRetriable()
          ? append(queued, null)
              .recover(failure -> retriableIfUnverified(failure, reason.getMessage()))
          : reject(queued, reason);
    }
    if (verification.result().missing().partitions().contains(partition)) {
      return reject(
          queued,
          new BrokerException(
              ErrorCode.TRANSACTION_ABORTABLE, "The partition is not in an open transaction"));
    }
    boolean addsPartition = requireNonNull(queued.produce().transaction()).addsPartition();
    Future<AppendResult> sent =
        append(
            queued, new TransactionVerification(verification.result().position(), addsPartition));
    // A client may end a transaction and keep its epoch, which outdates the cached verification.
    return !addsPartition
        ? sent
        : sent.recover(
            failure -> {
              cached.remove(partition, verification);
              return retriableIfUnverified(failure, "The transaction has ended meanwhile");
            });
  }

  private Future<AppendResult> append(
      QueuedBatch queued, @Nullable TransactionVerification verification) {
    Append request = queued.produce().toAppend(queued.batch(), verification);
    return LeaderRpc.call(rpc, owners.of(request.partition()), request);
  }

  private static Future<AppendResult> reject(QueuedBatch queued, BrokerException reason) {
    queued.batch().release();
    return Future.failedFuture(reason);
  }

  /**
   * NOT_ENOUGH_REPLICAS is the one error on which every producer retries without looking for
   * another leader.
   */
  private static Future<AppendResult> retriableIfUnverified(Throwable failure, String reason) {
    return Future.failedFuture(
        BrokerException.of(failure).code() == ErrorCode.INVALID_TXN_STATE
            ? new BrokerException(
                ErrorCode.NOT_ENOUGH_REPLICAS, "The transaction could not be confirmed: " + reason)
            : failure);
  }
}
