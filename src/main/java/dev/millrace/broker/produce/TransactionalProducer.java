package dev.millrace.broker.produce;

import dev.millrace.broker.group.GroupCoordinatorClient;
import dev.millrace.broker.rpc.Retries;
import dev.millrace.broker.transaction.TransactionCoordinatorClient;
import dev.millrace.broker.transaction.TransactionCoordinatorClient.Routing;
import dev.millrace.bus.Loop;
import dev.millrace.group.api.CommittedOffset;
import dev.millrace.group.api.TxnOffsetRequest.CommitTxnOffsets;
import dev.millrace.group.api.WebMemberClaim;
import dev.millrace.metadata.Topic;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Principal;
import dev.millrace.partition.api.PartitionRequest.AppendResult;
import dev.millrace.record.BatchBuilder;
import dev.millrace.record.RecordContents;
import dev.millrace.transaction.api.ProducerIdAndEpoch;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * Runs one transaction after another from inside the broker. The first write or offset opens one.
 * The caller bounds what it has in flight, and waits for one transaction's end before beginning the
 * next. After any failure, {@link #abort} or open the id anew.
 */
public final class TransactionalProducer {
  private static final int WRITE_TIMEOUT_MS = 5_000;

  private final Loop loop;
  private final BatchAppender batches;
  private final TransactionCoordinatorClient transactions;
  private final GroupCoordinatorClient groups;
  private final Principal principal;
  private final String id;
  private final Map<PartitionId, Integer> sequences = new HashMap<>();

  /** By partition or group. Each step waits for the one before, and fails if that did. */
  private final Map<Object, Future<?>> lastSteps = new HashMap<>();

  private ProducerIdAndEpoch producer;
  private boolean isEnding;

  public TransactionalProducer(
      Loop loop,
      BatchAppender batches,
      TransactionCoordinatorClient transactions,
      GroupCoordinatorClient groups,
      Principal principal,
      String id,
      ProducerIdAndEpoch producer) {
    this.loop = loop;
    this.batches = batches;
    this.transactions = transactions;
    this.groups = groups;
    this.principal = principal;
    this.id = id;
    this.producer = producer;
  }

  /** Writes one batch, after those that were given for the partition before. */
  public Future<AppendResult> write(Topic topic, int partition, List<RecordContents> messages) {
    var target = new PartitionId(topic.id(), partition);
    int sequence = sequences.getOrDefault(target, 0);
    sequences.put(target, (sequence + messages.size()) & Integer.MAX_VALUE);
    var batch =
        new BatchBuilder().producer(producer.id(), producer.epoch(), sequence).transactional();
    messages.forEach(batch::add);
    var transaction = new ProduceTransaction(id, true);
    return step(
        target,
        () ->
            batches.append(
                principal,
                new ProduceBatch(
                    topic,
                    partition,
                    batch.build(),
                    false,
                    true,
                    WRITE_TIMEOUT_MS,
                    transaction,
                    false)));
  }

  /**
   * Adds offsets to the transaction. Fails with {@code FENCED_MEMBER_EPOCH} unless the member has
   * been assigned the partitions ever since it gave the claim.
   */
  public Future<Void> commitOffsets(WebMemberClaim member, List<CommittedOffset> offsets) {
    String groupId = member.groupId();
    return step(
        groupId,
        () ->
            transactions
                .verifyOffsets(principal, id, producer, groupId, true)
                .map(
                    position ->
                        new CommitTxnOffsets(
                            groupId, null, member, producer.id(), position, offsets))
                .compose(request -> groups.call(principal, request))
                .compose(
                    rejections ->
                        rejections.isEmpty()
                            ? Future.succeededFuture()
                            : Future.failedFuture(
                                new BrokerException(
                                    rejections.get(0).code(),
                                    "The offset of partition %d was refused: %s"
                                        .formatted(
                                            rejections.get(0).partition().index(),
                                            rejections.get(0).code())))));
  }

  /** Waits for what is in flight, and fails if any of the transaction did. */
  public Future<Void> commit() {
    if (lastSteps.isEmpty() && !isEnding) {
      return Future.succeededFuture();
    }
    return end(Future.join(List.copyOf(lastSteps.values())), true);
  }

  public Future<Void> abort() {
    return end(Future.join(List.copyOf(lastSteps.values())).otherwiseEmpty(), false);
  }

  private <R> Future<R> step(Object target, Supplier<Future<R>> action) {
    if (isEnding) {
      return Future.failedFuture(
          new BrokerException(ErrorCode.INVALID_TXN_STATE, "The last transaction has not ended"));
    }
    Future<R> step =
        lastSteps
            .getOrDefault(target, Future.succeededFuture())
            .compose(unused -> Retries.retry(loop, action));
    lastSteps.put(target, step);
    return step;
  }

  private Future<Void> end(Future<?> steps, boolean commits) {
    isEnding = true;
    ProducerIdAndEpoch ending = producer;
    Supplier<Future<ProducerIdAndEpoch>> end =
        () -> transactions.end(principal, Routing.CLUSTER, id, ending, commits, true);
    return steps
        .compose(unused -> Retries.retry(loop, end))
        .map(
            next -> {
              producer = next;
              sequences.clear();
              lastSteps.clear();
              isEnding = false;
              return next;
            })
        .mapEmpty();
  }
}
