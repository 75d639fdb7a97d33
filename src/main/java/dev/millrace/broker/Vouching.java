package dev.millrace.broker;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.BatchWriter.InTransaction;
import dev.millrace.broker.BatchWriter.Submission;
import dev.millrace.broker.Transactions.Reach;
import dev.millrace.bus.Courier;
import dev.millrace.bus.Loop;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Principal;
import dev.millrace.model.Refusal;
import dev.millrace.partition.Owners;
import dev.millrace.partition.PartitionRequest.Append;
import dev.millrace.partition.PartitionRequest.Appended;
import dev.millrace.partition.PartitionRequest.Voucher;
import dev.millrace.record.Batch;
import dev.millrace.transaction.api.Parts;
import dev.millrace.transaction.api.ProducerEpoch;
import dev.millrace.transaction.api.TransactionRequest.Enlist;
import dev.millrace.transaction.api.TransactionRequest.Enlisted;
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
 * Gets the coordinator's word for one client's transactional batches, and sends them on in the
 * order given. It asks once a turn for all of a producer's partitions.
 */
final class Vouching {
  private record Asker(Principal who, InTransaction transaction, ProducerEpoch producer) {}

  private record Question(Set<PartitionId> partitions, Promise<Enlisted> answer) {}

  /** A batch outside any transaction has no word, and only keeps its turn. */
  private record Waiting(
      Submission submission,
      ByteBuf batch,
      @Nullable Future<Enlisted> word,
      Promise<Appended> answer) {}

  private final Loop loop;
  private final Courier courier;
  private final Owners owners;
  private final Transactions transactions;
  private final Queue<Waiting> queue = new ArrayDeque<>();
  private Map<Asker, Question> unasked = new LinkedHashMap<>();

  /** Where an epoch is one transaction, the word for a partition holds throughout. */
  private final Map<PartitionId, Future<Enlisted>> known = new HashMap<>();

  private @Nullable Asker knownFor;

  Vouching(Loop loop, Courier courier, Owners owners, Transactions transactions) {
    this.loop = loop;
    this.courier = courier;
    this.owners = owners;
    this.transactions = transactions;
  }

  boolean isIdle() {
    return queue.isEmpty();
  }

  /** Takes the batch over, which has been checked. */
  Future<Appended> send(Principal who, Submission submission, ByteBuf batch) {
    Batch header = Batch.of(batch);
    InTransaction transaction = submission.transaction();
    Future<Enlisted> word = null;
    if (header.isTransactional() && transaction != null) {
      var producer = new ProducerEpoch(header.producerId(), header.producerEpoch());
      var asker = new Asker(who, transaction, producer);
      word = wordFor(asker, submission.partitionId(), header.baseSequence() == 0);
    }
    var waiting = new Waiting(submission, batch, word, Promise.promise());
    queue.add(waiting);
    sendDue();
    return waiting.answer().future();
  }

  private Future<Enlisted> wordFor(Asker asker, PartitionId partition, boolean isFirst) {
    if (!asker.transaction().adds()) {
      return askSoon(asker, partition);
    }
    if (!asker.equals(knownFor) || !transactions.mayWrite(asker.who(), asker.transaction().id())) {
      known.clear();
      knownFor = asker;
    }
    // A partition that has forgotten the producer takes a first batch on any word, however old.
    if (isFirst) {
      known.remove(partition);
    }
    return known.computeIfAbsent(partition, unused -> askSoon(asker, partition));
  }

  private Future<Enlisted> askSoon(Asker asker, PartitionId partition) {
    if (unasked.isEmpty()) {
      loop.endOfTurn(this::ask);
    }
    Question question =
        unasked.computeIfAbsent(
            asker, unused -> new Question(new LinkedHashSet<>(), Promise.promise()));
    question.partitions().add(partition);
    return question.answer().future();
  }

  private void ask() {
    Map<Asker, Question> asking = unasked;
    unasked = new LinkedHashMap<>();
    asking.forEach(
        (asker, question) -> {
          InTransaction transaction = asker.transaction();
          var request =
              new Enlist(
                  transaction.id(),
                  asker.producer(),
                  Parts.of(question.partitions()),
                  transaction.adds());
          transactions
              .enlist(asker.who(), Reach.ANYWHERE, request)
              .onComplete(
                  (enlisted, failure) -> {
                    question.answer().complete(enlisted, failure);
                    sendDue();
                  });
        });
  }

  private void sendDue() {
    for (Waiting next = queue.peek();
        next != null && (next.word() == null || next.word().isComplete());
        next = queue.peek()) {
      queue.remove();
      forward(next).onComplete(next.answer());
    }
  }

  private Future<Appended> forward(Waiting waiting) {
    Future<Enlisted> word = waiting.word();
    if (word == null) {
      return append(waiting, null);
    }
    PartitionId partition = waiting.submission().partitionId();
    if (word.failed()) {
      known.remove(partition, word);
      Refusal why = Refusal.of(word.cause());
      // It needs no word if its transaction is open there. If not, the partition notes that it
      // was refused, and lets no later batch in before it.
      return why.code().passes()
          ? append(waiting, null).recover(failure -> retryIfUnvouched(failure, why.getMessage()))
          : refuse(waiting, why);
    }
    if (word.result().outside().partitions().contains(partition)) {
      return refuse(
          waiting,
          new Refusal(
              ErrorCode.TRANSACTION_ABORTABLE, "The partition is not in an open transaction"));
    }
    boolean adds = requireNonNull(waiting.submission().transaction()).adds();
    Future<Appended> sent = append(waiting, new Voucher(word.result().position(), adds));
    // A client may end a transaction and keep its epoch, which outdates what is known here.
    return !adds
        ? sent
        : sent.recover(
            failure -> {
              known.remove(partition, word);
              return retryIfUnvouched(failure, "The transaction has ended meanwhile");
            });
  }

  private Future<Appended> append(Waiting waiting, @Nullable Voucher voucher) {
    Append request = waiting.submission().toAppend(waiting.batch(), voucher);
    return Leaders.ask(courier, owners.of(request.partition()), request);
  }

  private static Future<Appended> refuse(Waiting waiting, Refusal why) {
    waiting.batch().release();
    return Future.failedFuture(why);
  }

  /** The one code on which every producer sends again, without looking for another leader. */
  private static Future<Appended> retryIfUnvouched(Throwable failure, String why) {
    return Future.failedFuture(
        Refusal.of(failure).code() == ErrorCode.INVALID_TXN_STATE
            ? new Refusal(
                ErrorCode.NOT_ENOUGH_REPLICAS, "The transaction could not be confirmed: " + why)
            : failure);
  }
}
