package dev.millrace.transaction;

import static java.util.Objects.requireNonNull;

import dev.millrace.bus.Clock;
import dev.millrace.coordinator.CoordinatorShard;
import dev.millrace.coordinator.MemoryQuota;
import dev.millrace.coordinator.Responder;
import dev.millrace.coordinator.TimerQueue;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.transaction.api.ProducerIdAndEpoch;
import dev.millrace.transaction.api.TransactionRequest;
import dev.millrace.transaction.api.TransactionRequest.AddToTxn;
import dev.millrace.transaction.api.TransactionRequest.AddToTxnResult;
import dev.millrace.transaction.api.TransactionRequest.DescribeTransaction;
import dev.millrace.transaction.api.TransactionRequest.EndTxn;
import dev.millrace.transaction.api.TransactionRequest.InitProducerId;
import dev.millrace.transaction.api.TransactionSummary;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Coordinates the transactional ids of one partition of the transaction log. It does no I/O. A call
 * that throws a {@link BrokerException} has stored nothing.
 */
final class TransactionCoordinator implements CoordinatorShard<TransactionLogRecord> {
  private final TransactionContext context;
  private final Map<String, TransactionStateMachine> transactions = new TreeMap<>();

  /** Their transactions may have been decided since, so they are neither served nor timed out. */
  private final Set<String> doubtfulIds = new HashSet<>();

  private String loss = "";

  TransactionCoordinator(
      TransactionLimits limits, Clock clock, MemoryQuota quota, TransactionEffects effects) {
    context = new TransactionContext(limits, clock, new TimerQueue(clock), quota, effects);
  }

  /** An id that has no record left counts as expired: its next producer gets a new producer id. */
  @Override
  public void onLostRecords(String description) {
    loss = description;
  }

  @Override
  public void replayDoubtful(TransactionLogRecord record) {
    doubtfulIds.add(record.transactionalId());
  }

  /** Each id is loaded once, with its latest metadata. */
  @Override
  public void replay(TransactionLogRecord record) {
    add(record.transactionalId(), requireNonNull(record.metadata()));
  }

  @Override
  public void onLoaded() {
    transactions.values().forEach(TransactionStateMachine::resume);
  }

  @Override
  public void tick() {
    context.timers().runDue();
  }

  @Override
  public long nextDueMs() {
    return context.timers().nextDueMs();
  }

  void initProducerId(InitProducerId request, Responder<ProducerIdAndEpoch> responder) {
    String transactionalId = request.transactionalId();
    TransactionLimits.checkId(transactionalId);
    context.limits().checkTimeout(request.timeoutMs());
    TransactionStateMachine known = find(transactionalId);
    if (known != null) {
      InitProducerIdHandler.handle(known, request, responder);
      return;
    }
    // A producer whose id has expired gets a new producer id, whatever epoch it names.
    ProducerIdAndEpoch producer = TransactionMetadata.newProducer(request.spareProducerId());
    var first =
        TransactionMetadata.empty(
            producer, request.current(), request.timeoutMs(), context.clock().wallMs());
    context.quota().require(first.bytes(transactionalId), ErrorCode.POLICY_VIOLATION);
    add(transactionalId, first).transitionTo(first);
    responder.respond(producer);
  }

  AddToTxnResult addToTxn(AddToTxn request) {
    return AddToTxnHandler.handle(
        require(request, ErrorCode.INVALID_PRODUCER_ID_MAPPING), request, context);
  }

  void endTxn(EndTxn request, Responder<ProducerIdAndEpoch> responder) {
    EndTxnHandler.handle(
        require(request, ErrorCode.INVALID_PRODUCER_ID_MAPPING), request, responder);
  }

  /** Every participant has the decision's marker. */
  void onMarkersWritten(TransactionDecision decision) {
    requireNonNull(transactions.get(decision.transactionalId())).complete();
  }

  TransactionSummary describe(DescribeTransaction request) {
    return require(request, ErrorCode.TRANSACTIONAL_ID_NOT_FOUND).summary();
  }

  List<TransactionSummary> list() {
    return transactions.values().stream().map(TransactionStateMachine::summary).toList();
  }

  private TransactionStateMachine add(String transactionalId, TransactionMetadata metadata) {
    var transaction =
        new TransactionStateMachine(
            transactionalId, metadata, context, () -> transactions.remove(transactionalId));
    transactions.put(transactionalId, transaction);
    return transaction;
  }

  private @Nullable TransactionStateMachine find(String transactionalId) {
    if (doubtfulIds.contains(transactionalId)) {
      throw new BrokerException(
          ErrorCode.COORDINATOR_NOT_AVAILABLE,
          "The state of the transactional id '%s' is unknown. %s".formatted(transactionalId, loss));
    }
    return transactions.get(transactionalId);
  }

  private TransactionStateMachine require(TransactionRequest<?> request, ErrorCode ifUnknown) {
    TransactionLimits.checkId(request.transactionalId());
    TransactionStateMachine transaction = find(request.transactionalId());
    if (transaction == null) {
      throw new BrokerException(
          ifUnknown,
          "The transactional id '%s' is unknown, or has expired"
              .formatted(request.transactionalId()));
    }
    return transaction;
  }
}
