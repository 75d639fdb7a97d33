package dev.millrace.transaction;

import dev.millrace.bus.Address;
import dev.millrace.bus.Loop;
import dev.millrace.bus.PauseAwareClock;
import dev.millrace.bus.RpcEndpoint;
import dev.millrace.config.Settings;
import dev.millrace.coordinator.CoordinatorLogger;
import dev.millrace.coordinator.CoordinatorRuntime;
import dev.millrace.coordinator.CoordinatorSpec;
import dev.millrace.coordinator.MemoryQuota;
import dev.millrace.coordinator.Responder;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.Topic;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.partition.api.PartitionOwners;
import dev.millrace.transaction.api.ListTransactions;
import dev.millrace.transaction.api.TransactionRequest;
import dev.millrace.transaction.api.TransactionRequest.AddToTxn;
import dev.millrace.transaction.api.TransactionRequest.AddToTxnResult;
import dev.millrace.transaction.api.TransactionRequest.DescribeTransaction;
import dev.millrace.transaction.api.TransactionRequest.EndTxn;
import dev.millrace.transaction.api.TransactionRequest.InitProducerId;
import dev.millrace.transaction.api.TransactionSummary;
import io.vertx.core.Future;
import java.util.Set;

/**
 * Serves transaction requests, with a coordinator for each partition of the transaction log that
 * this node leads.
 */
public final class TransactionService {
  /** An operator has to act on these errors, and Kafka's responses cannot carry their messages. */
  private static final Set<ErrorCode> LOGGED_ERRORS =
      Set.of(
          ErrorCode.INVALID_REQUEST,
          ErrorCode.INVALID_TRANSACTION_TIMEOUT,
          ErrorCode.POLICY_VIOLATION);

  private interface Call<Q, R> {
    void invoke(TransactionCoordinator coordinator, Q request, Responder<R> responder);
  }

  private final RpcEndpoint rpc;
  private final CoordinatorLogger logger;
  private final CoordinatorRuntime<TransactionLogRecord, TransactionCoordinator> runtime;

  public TransactionService(
      Loop loop, int node, TransactionLimits limits, MetadataView view, PartitionOwners owners) {
    rpc = new RpcEndpoint(loop, addressOn(node));
    logger = new CoordinatorLogger(TransactionService.class, loop);
    var markers = new TransactionMarkerSender(loop, rpc, view, owners, logger);
    var clock = new PauseAwareClock(loop::monotonicMs, loop::nowMs);
    var spec =
        new CoordinatorSpec<TransactionLogRecord, TransactionCoordinator>(
            "transactions",
            Topic.TRANSACTIONS,
            Topic.TRANSACTIONS_PARTITIONS,
            new TransactionLogFormat(),
            clock,
            new MemoryQuota(limits.maxBytes(), Settings.TRANSACTIONS_MAX_BYTES.key()),
            context ->
                new TransactionCoordinator(
                    limits,
                    clock,
                    context.quota(),
                    new LiveTransactionEffects(context, markers, logger)));
    runtime = new CoordinatorRuntime<>(loop, rpc, view, owners, spec);
    view.watch(loop, () -> rpc.failCallsTo(other -> !view.current().isUp(other)));
  }

  public static Address addressOn(int node) {
    return new Address(node, "transactions");
  }

  public Future<Void> start() {
    serve(InitProducerId.class, TransactionCoordinator::initProducerId);
    serve(EndTxn.class, TransactionCoordinator::endTxn);
    this.<AddToTxnResult, AddToTxn>serve(
        AddToTxn.class,
        (coordinator, request, responder) -> responder.respond(coordinator.addToTxn(request)));
    this.<TransactionSummary, DescribeTransaction>serve(
        DescribeTransaction.class,
        (coordinator, request, responder) -> responder.respond(coordinator.describe(request)));
    rpc.serve(ListTransactions.class, request -> runtime.queryAll(TransactionCoordinator::list));
    return rpc.open().onSuccess(unused -> runtime.start());
  }

  public void stop() {
    runtime.stop();
  }

  private <R, Q extends TransactionRequest<R>> void serve(Class<Q> type, Call<Q, R> call) {
    rpc.serve(
        type,
        request ->
            runtime
                .runners()
                .get(TransactionRequest.partitionOf(request.transactionalId()))
                .<R>submit((coordinator, responder) -> call.invoke(coordinator, request, responder))
                .onFailure(
                    failure -> warn(request.transactionalId(), BrokerException.of(failure))));
  }

  private void warn(String id, BrokerException error) {
    if (LOGGED_ERRORS.contains(error.code())) {
      logger.warn("Refused the producer '%.100s': %s".formatted(id, error.getMessage()));
    }
  }
}
