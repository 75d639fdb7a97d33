package dev.millrace.simulation;

import dev.millrace.metadata.Topic;
import dev.millrace.model.ErrorCode;
import dev.millrace.partition.PartitionRequest;
import dev.millrace.partition.PartitionRequest.Append;
import dev.millrace.partition.PartitionRequest.Voucher;
import dev.millrace.record.BatchBuilder;
import dev.millrace.simulation.Audit.Item;
import dev.millrace.transaction.TransactionService;
import dev.millrace.transaction.api.Parts;
import dev.millrace.transaction.api.ProducerEpoch;
import dev.millrace.transaction.api.TransactionRequest;
import dev.millrace.transaction.api.TransactionRequest.End;
import dev.millrace.transaction.api.TransactionRequest.Enlist;
import dev.millrace.transaction.api.TransactionRequest.Init;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * A transactional producer together with its front end. It takes one step at a time and repeats it
 * until it has an answer. Some of its requests arrive late, and now and then it dies.
 */
final class Transactor {
  private static final int PATIENCE_MS = 1500;
  private static final int TRANSACTION_TIMEOUT_MS = 4000;

  private final Cluster cluster;
  private final Dice dice;
  private final Audit audit;
  private final String id;

  /** Whether each transaction has its own epoch, as in Kafka's transaction version 2. */
  private final boolean bumps;

  private final Map<Ledger, Integer> sequences = new HashMap<>();
  private ProducerEpoch producer;
  private Audit.Transaction transaction;
  private Runnable action;
  private int attempts;
  private long dueMs;
  private int commits;

  Transactor(Cluster cluster, Audit audit, String id, boolean bumps) {
    this.cluster = cluster;
    this.audit = audit;
    this.id = id;
    this.bumps = bumps;
    dice = cluster.dice;
    init(null);
  }

  int commits() {
    return commits;
  }

  void step() {
    if (cluster.agenda.nowMs() >= dueMs) {
      dueMs = cluster.agenda.nowMs() + PATIENCE_MS;
      attempts++;
      action.run();
    }
  }

  private void init(ProducerEpoch current) {
    then(
        () ->
            ask(
                new Init(id, TRANSACTION_TIMEOUT_MS, current, dice.between(1, 1 << 30)),
                this::beginAs));
  }

  private void beginAs(ProducerEpoch next) {
    if (!next.equals(producer)) {
      sequences.clear();
    }
    producer = next;
    transaction = audit.plan();
    write(0);
  }

  private void write(int index) {
    if (dice.percent(2)) {
      init(null);
      dueMs = cluster.agenda.nowMs() + dice.pick(List.of(0, 0, TRANSACTION_TIMEOUT_MS + 500));
    } else if (index == transaction.items.size()) {
      end(dice.percent(70), false);
    } else if (isOpenIn(transaction.items.get(index).ledger)) {
      then(() -> append(index, null));
      step();
    } else {
      vouchAndAppend(index);
      step();
    }
  }

  private boolean isOpenIn(Ledger ledger) {
    return transaction.items.stream().anyMatch(item -> item.ledger == ledger && item.offset >= 0);
  }

  private void vouchAndAppend(int index) {
    Parts parts = Parts.of(List.of(transaction.items.get(index).ledger.id()));
    then(
        () ->
            ask(
                new Enlist(id, producer, parts, true),
                word -> append(index, new Voucher(word.position(), bumps))));
  }

  private void append(int index, Voucher voucher) {
    Item item = transaction.items.get(index);
    Route route = Route.find(cluster, item.ledger.id()).orElse(null);
    if (route == null) {
      dueMs = 0;
      return;
    }
    int sequence = sequences.getOrDefault(item.ledger, 0);
    var batch =
        new BatchBuilder()
            .producer(producer.id(), producer.epoch(), sequence)
            .transactional()
            .add(item.message(route.leader().run().nowMs()));
    Supplier<Append> request =
        () ->
            new Append(
                item.ledger.id(),
                PartitionRequest.ANY_EPOCH,
                batch.build(),
                true,
                PATIENCE_MS,
                voucher);
    if (dice.percent(10)) {
      cluster.network.sendLate(route, request.get());
      if (dice.percent(50)) {
        end(false, true);
        return;
      }
    }
    Runnable asked = action;
    route.ask(
        request.get(),
        answer -> {
          if (action == asked) {
            audit.onPlaced(item, answer.baseOffset());
            sequences.put(item.ledger, sequence + 1);
            write(index + 1);
          }
        },
        code -> {
          if (action == asked && code == ErrorCode.INVALID_TXN_STATE) {
            vouchAndAppend(index);
          } else if (action == asked) {
            onRefusal(code);
          }
        });
  }

  /** Without an epoch for each transaction, a client with a request astray must get a new one. */
  private void end(boolean commit, boolean hasWriteAstray) {
    Audit.Transaction ending = transaction;
    var request = new End(id, producer, commit, bumps, TransactionRequest.NO_SPARE_ID);
    ending.mayCommit = commit;
    then(
        () -> {
          if (bumps && dice.percent(10)) {
            coordinator(route -> cluster.network.sendLate(route, request));
          }
          ask(
              request,
              next -> {
                cluster.trace.note(id + (commit ? " has committed " : " has aborted ") + ending);
                cluster.trace.saw(commit ? Sight.COMMITTED : Sight.ABORTED);
                ending.committed |= commit;
                commits += commit ? 1 : 0;
                if (!bumps && (hasWriteAstray || attempts > 1)) {
                  init(producer);
                } else {
                  then(() -> beginAs(next));
                }
              });
        });
  }

  private <R> void ask(TransactionRequest<R> request, Consumer<R> onAnswer) {
    Runnable asked = action;
    coordinator(
        route ->
            route.ask(
                request,
                answer -> {
                  if (action == asked) {
                    onAnswer.accept(answer);
                  }
                },
                code -> {
                  if (action == asked) {
                    onRefusal(code);
                  }
                }));
  }

  private void coordinator(Consumer<Route> use) {
    Topic log = cluster.consensus.committed().require(Topic.TRANSACTIONS);
    Route.find(cluster, log.partition(TransactionRequest.partitionOf(id)))
        .map(
            it ->
                new Route(it.leader(), it.epoch(), TransactionService.addressOn(it.leader().id())))
        .ifPresentOrElse(use, () -> dueMs = 0);
  }

  private void onRefusal(ErrorCode code) {
    if (code.passes()
        || code == ErrorCode.CONCURRENT_TRANSACTIONS
        || code == ErrorCode.KAFKA_STORAGE_ERROR) {
      dueMs = 0;
    } else {
      cluster.trace.note(id + " starts over after " + code);
      init(null);
    }
  }

  /** Answers to the step before count no more. */
  private void then(Runnable next) {
    action = next;
    attempts = 0;
    dueMs = 0;
  }
}
