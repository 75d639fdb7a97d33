package dev.millrace.simulation.workload;

import dev.millrace.metadata.Topic;
import dev.millrace.model.ErrorCode;
import dev.millrace.partition.api.PartitionRequest;
import dev.millrace.partition.api.PartitionRequest.Append;
import dev.millrace.partition.api.PartitionRequest.TransactionVerification;
import dev.millrace.record.BatchBuilder;
import dev.millrace.simulation.cluster.Coverage;
import dev.millrace.simulation.cluster.LeaderRoute;
import dev.millrace.simulation.cluster.SeededRandom;
import dev.millrace.simulation.cluster.SimulatedCluster;
import dev.millrace.simulation.cluster.TrackedPartition;
import dev.millrace.simulation.workload.TransactionChecker.TrackedRecord;
import dev.millrace.transaction.TransactionService;
import dev.millrace.transaction.api.ProducerIdAndEpoch;
import dev.millrace.transaction.api.TransactionParticipants;
import dev.millrace.transaction.api.TransactionRequest;
import dev.millrace.transaction.api.TransactionRequest.AddToTxn;
import dev.millrace.transaction.api.TransactionRequest.EndTxn;
import dev.millrace.transaction.api.TransactionRequest.InitProducerId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * A transactional producer together with its front end. It takes one step at a time and repeats it
 * until it has a response. Some of its requests arrive late, and now and then it dies.
 */
final class TransactionalClient {
  private static final int REQUEST_TIMEOUT_MS = 1500;
  private static final int TRANSACTION_TIMEOUT_MS = 4000;

  private final SimulatedCluster cluster;
  private final SeededRandom random;
  private final TransactionChecker checker;
  private final String id;

  /** Whether each transaction has its own epoch, as in Kafka's transaction version 2. */
  private final boolean bumpsEpoch;

  private final Map<TrackedPartition, Integer> sequences = new HashMap<>();
  private ProducerIdAndEpoch producer;
  private TransactionChecker.Transaction transaction;
  private Runnable action;
  private int attempts;
  private long dueMs;
  private int commits;

  TransactionalClient(
      SimulatedCluster cluster, TransactionChecker checker, String id, boolean bumpsEpoch) {
    this.cluster = cluster;
    this.checker = checker;
    this.id = id;
    this.bumpsEpoch = bumpsEpoch;
    random = cluster.random;
    init(null);
  }

  int commits() {
    return commits;
  }

  void step() {
    if (cluster.scheduler.nowMs() >= dueMs) {
      dueMs = cluster.scheduler.nowMs() + REQUEST_TIMEOUT_MS;
      attempts++;
      action.run();
    }
  }

  private void init(ProducerIdAndEpoch current) {
    then(
        () ->
            call(
                new InitProducerId(id, TRANSACTION_TIMEOUT_MS, current, random.between(1, 1 << 30)),
                this::beginAs));
  }

  private void beginAs(ProducerIdAndEpoch next) {
    if (!next.equals(producer)) {
      sequences.clear();
    }
    producer = next;
    transaction = checker.plan();
    write(0);
  }

  private void write(int index) {
    if (random.percent(2)) {
      init(null);
      dueMs = cluster.scheduler.nowMs() + random.pick(List.of(0, 0, TRANSACTION_TIMEOUT_MS + 500));
    } else if (index == transaction.records.size()) {
      end(random.percent(70), false);
    } else if (isOpenIn(transaction.records.get(index).partition)) {
      then(() -> append(index, null));
      step();
    } else {
      verifyAndAppend(index);
      step();
    }
  }

  private boolean isOpenIn(TrackedPartition partition) {
    return transaction.records.stream()
        .anyMatch(record -> record.partition == partition && record.offset >= 0);
  }

  private void verifyAndAppend(int index) {
    TransactionParticipants participants =
        TransactionParticipants.of(List.of(transaction.records.get(index).partition.id()));
    then(
        () ->
            call(
                new AddToTxn(id, producer, participants, true),
                added -> append(index, new TransactionVerification(added.position(), bumpsEpoch))));
  }

  private void append(int index, TransactionVerification verification) {
    TrackedRecord record = transaction.records.get(index);
    LeaderRoute route = LeaderRoute.find(cluster, record.partition.id()).orElse(null);
    if (route == null) {
      dueMs = 0;
      return;
    }
    int sequence = sequences.getOrDefault(record.partition, 0);
    var batch =
        new BatchBuilder()
            .producer(producer.id(), producer.epoch(), sequence)
            .transactional()
            .add(record.message(route.leader().loop().nowMs()));
    Supplier<Append> request =
        () ->
            new Append(
                record.partition.id(),
                PartitionRequest.ANY_EPOCH,
                batch.build(),
                true,
                REQUEST_TIMEOUT_MS,
                verification);
    if (random.percent(10)) {
      cluster.network.sendLate(route, request.get());
      if (random.percent(50)) {
        end(false, true);
        return;
      }
    }
    Runnable current = action;
    route.call(
        request.get(),
        response -> {
          if (action == current) {
            checker.onStored(record, response.baseOffset());
            sequences.put(record.partition, sequence + 1);
            write(index + 1);
          }
        },
        code -> {
          if (action == current && code == ErrorCode.INVALID_TXN_STATE) {
            verifyAndAppend(index);
          } else if (action == current) {
            onError(code);
          }
        });
  }

  /**
   * Without an epoch for each transaction, a client with a request still in flight must get a new
   * epoch.
   */
  private void end(boolean commit, boolean hasWriteInFlight) {
    TransactionChecker.Transaction ending = transaction;
    var request =
        new EndTxn(id, producer, commit, bumpsEpoch, TransactionRequest.NO_SPARE_PRODUCER_ID);
    ending.mayCommit = commit;
    then(
        () -> {
          if (bumpsEpoch && random.percent(10)) {
            coordinator(route -> cluster.network.sendLate(route, request));
          }
          call(
              request,
              next -> {
                cluster.trace.log(id + (commit ? " has committed " : " has aborted ") + ending);
                cluster.trace.cover(commit ? Coverage.COMMITTED : Coverage.ABORTED);
                ending.committed |= commit;
                commits += commit ? 1 : 0;
                if (!bumpsEpoch && (hasWriteInFlight || attempts > 1)) {
                  init(producer);
                } else {
                  then(() -> beginAs(next));
                }
              });
        });
  }

  private <R> void call(TransactionRequest<R> request, Consumer<R> onResponse) {
    Runnable current = action;
    coordinator(
        route ->
            route.call(
                request,
                response -> {
                  if (action == current) {
                    onResponse.accept(response);
                  }
                },
                code -> {
                  if (action == current) {
                    onError(code);
                  }
                }));
  }

  private void coordinator(Consumer<LeaderRoute> use) {
    Topic log = cluster.raft.committed().require(Topic.TRANSACTIONS);
    LeaderRoute.find(cluster, log.partition(TransactionRequest.partitionOf(id)))
        .map(
            it ->
                new LeaderRoute(
                    it.leader(), it.epoch(), TransactionService.addressOn(it.leader().id())))
        .ifPresentOrElse(use, () -> dueMs = 0);
  }

  private void onError(ErrorCode code) {
    if (code.isRetriable()
        || code == ErrorCode.CONCURRENT_TRANSACTIONS
        || code == ErrorCode.KAFKA_STORAGE_ERROR) {
      dueMs = 0;
    } else {
      cluster.trace.log(id + " starts over after " + code);
      init(null);
    }
  }

  /** Responses to the step before count no more. */
  private void then(Runnable next) {
    action = next;
    attempts = 0;
    dueMs = 0;
  }
}
