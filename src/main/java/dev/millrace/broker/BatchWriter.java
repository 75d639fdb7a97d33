package dev.millrace.broker;

import dev.millrace.bus.Courier;
import dev.millrace.bus.Loop;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.access.Operation;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Principal;
import dev.millrace.model.Refusal;
import dev.millrace.partition.KeyedWrite;
import dev.millrace.partition.Owners;
import dev.millrace.partition.PartitionRequest;
import dev.millrace.partition.PartitionRequest.Append;
import dev.millrace.partition.PartitionRequest.Appended;
import dev.millrace.partition.PartitionRequest.Voucher;
import dev.millrace.record.Batch;
import dev.millrace.record.BatchCheck;
import dev.millrace.record.ClassicMessages;
import dev.millrace.security.Authorizer;
import dev.millrace.security.Resource;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Checks one client's batches and sends them to their owners, in the order given. Plain batches are
 * checked on the spot; those that need decompressing go to a worker, and later ones wait behind.
 */
public final class BatchWriter {
  /**
   * A worker's turn ends once it has made this much, so that memory is bounded and others get on.
   */
  private static final int TURN_BYTES = 4 << 20;

  private static final long TURN_NANOS = 5_000_000;
  private static final int TURN_BATCHES = 256;

  /**
   * What a client sends for one partition.
   *
   * @param records one batch or, if {@code classic}, a run of classic messages
   * @param allReplicas whether the client asked for {@code acks=all}
   * @param transaction null from a client without a transactional id
   */
  public record Submission(
      Topic topic,
      int partition,
      ByteBuf records,
      boolean classic,
      boolean allReplicas,
      int timeoutMs,
      @Nullable InTransaction transaction) {
    PartitionId partitionId() {
      return topic.partition(partition);
    }

    Append toAppend(ByteBuf checked, @Nullable Voucher voucher) {
      return new Append(
          partitionId(), PartitionRequest.ANY_EPOCH, checked, allReplicas, timeoutMs, voucher);
    }
  }

  /** With {@code adds} a write puts its partition in the transaction; else it must be there. */
  public record InTransaction(String id, boolean adds) {}

  private record Queued(Principal who, Submission submission, Promise<Appended> answer) {}

  private final Loop loop;
  private final Courier courier;
  private final Owners owners;
  private final Authorizer authorizer;
  private final Queue<Queued> queue = new ArrayDeque<>(1);
  private final Transactions transactions;
  private @Nullable Vouching vouching;

  BatchWriter(
      Loop loop, Courier courier, Owners owners, Transactions transactions, Authorizer authorizer) {
    this.authorizer = authorizer;
    this.loop = loop;
    this.courier = courier;
    this.owners = owners;
    this.transactions = transactions;
  }

  /** Takes the records over, and releases them whatever happens. */
  public Future<Appended> append(Principal who, Submission submission) {
    Resource topic = Resource.topic(submission.topic().name());
    if (!authorizer.may(who, Operation.WRITE, topic)) {
      submission.records().release();
      return Future.failedFuture(authorizer.refusal(who, Operation.WRITE, topic));
    }
    if (queue.isEmpty()
        && !submission.classic()
        && BatchCheck.isQuick(submission.records(), submission.topic().settings().batchRules())) {
      return send(who, submission, check(submission));
    }
    var queued = new Queued(who, submission, Promise.promise());
    queue.add(queued);
    if (queue.size() == 1) {
      loop.endOfTurn(this::checkQueued);
    }
    return queued.answer().future();
  }

  private void checkQueued() {
    List<Submission> turn = queue.stream().limit(TURN_BATCHES).map(Queued::submission).toList();
    loop.computeWorkers()
        .run(() -> checkSome(turn))
        .otherwise(bug -> List.of(Future.failedFuture(bug)))
        .onSuccess(
            outcomes -> {
              List<Queued> done = new ArrayList<>();
              outcomes.forEach(unused -> done.add(queue.remove()));
              if (!queue.isEmpty()) {
                loop.endOfTurn(this::checkQueued);
              }
              for (int i = 0; i < done.size(); i++) {
                forward(done.get(i), outcomes.get(i));
              }
            });
  }

  /** Answers later in the turn: an answer may prompt a new batch, which must not overtake these. */
  private void forward(Queued queued, Future<ByteBuf> checked) {
    Future<Appended> sent = send(queued.who(), queued.submission(), checked);
    loop.endOfTurn(() -> sent.onComplete(queued.answer()));
  }

  private List<Future<ByteBuf>> checkSome(List<Submission> turn) {
    List<Future<ByteBuf>> outcomes = new ArrayList<>();
    long deadlineNanos = System.nanoTime() + TURN_NANOS;
    long bytes = 0;
    for (Submission submission : turn) {
      Future<ByteBuf> outcome = check(submission);
      outcomes.add(outcome);
      bytes += outcome.succeeded() ? outcome.result().readableBytes() : 0;
      if (bytes >= TURN_BYTES || System.nanoTime() - deadlineNanos > 0) {
        break;
      }
    }
    return outcomes;
  }

  private Future<ByteBuf> check(Submission submission) {
    try {
      Topic topic = submission.topic();
      Topics.requireWritable(topic);
      topic.partition(submission.partition());
      ByteBuf given = submission.records();
      ByteBuf batch =
          BatchCheck.admit(
              submission.classic() ? ClassicMessages.toBatch(given) : given,
              topic.settings().batchRules(),
              loop.nowMs());
      checkProducer(Batch.of(batch), submission);
      return Future.succeededFuture(batch);
    } catch (Refusal refusal) {
      return Future.failedFuture(refusal);
    }
  }

  private static void checkProducer(Batch batch, Submission submission) {
    if (batch.isTransactional() && submission.transaction() == null) {
      throw new Refusal(
          ErrorCode.TRANSACTIONAL_ID_AUTHORIZATION_FAILED,
          "A transactional batch needs a transactional id in its request");
    }
    if (KeyedWrite.isKeyed(batch.producerId())) {
      throw new Refusal(
          ErrorCode.UNKNOWN_PRODUCER_ID, "Producer id " + batch.producerId() + " is reserved");
    }
  }

  @SuppressWarnings("ReferenceEquality") // The check returns either the same buffer or a copy.
  private Future<Appended> send(Principal who, Submission submission, Future<ByteBuf> checked) {
    if (checked.result() != submission.records()) {
      submission.records().release();
    }
    if (checked.failed()) {
      return Future.failedFuture(checked.cause());
    }
    ByteBuf batch = checked.result();
    if (Batch.of(batch).isTransactional() || (vouching != null && !vouching.isIdle())) {
      if (vouching == null) {
        vouching = new Vouching(loop, courier, owners, transactions);
      }
      return vouching.send(who, submission, batch);
    }
    Append request = submission.toAppend(batch, null);
    return courier.ask(owners.of(request.partition()), request);
  }
}
