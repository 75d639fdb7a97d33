package dev.millrace.transaction;

import dev.millrace.bus.Address;
import dev.millrace.bus.Courier;
import dev.millrace.bus.ForgivingClock;
import dev.millrace.bus.Loop;
import dev.millrace.config.Settings;
import dev.millrace.coordinator.Charter;
import dev.millrace.coordinator.Notices;
import dev.millrace.coordinator.Quota;
import dev.millrace.coordinator.Reply;
import dev.millrace.coordinator.Shards;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.Topic;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
import dev.millrace.partition.Owners;
import dev.millrace.transaction.api.ListTransactions;
import dev.millrace.transaction.api.Overview;
import dev.millrace.transaction.api.TransactionRequest;
import dev.millrace.transaction.api.TransactionRequest.Describe;
import dev.millrace.transaction.api.TransactionRequest.End;
import dev.millrace.transaction.api.TransactionRequest.Enlist;
import dev.millrace.transaction.api.TransactionRequest.Enlisted;
import dev.millrace.transaction.api.TransactionRequest.Init;
import io.vertx.core.Future;
import java.util.Set;

/**
 * Coordinates the transactions in those partitions of the coordinator's log that this node leads.
 */
public final class TransactionService {
  /** An operator has to act on these, and Kafka's answers cannot carry their messages. */
  private static final Set<ErrorCode> WORTH_A_WARNING =
      Set.of(
          ErrorCode.INVALID_REQUEST,
          ErrorCode.INVALID_TRANSACTION_TIMEOUT,
          ErrorCode.POLICY_VIOLATION);

  private interface Call<Q, R> {
    void make(Coordinator coordinator, Q request, Reply<R> reply);
  }

  private final Courier courier;
  private final Notices notices;
  private final Shards<Entry, Coordinator> shards;

  public TransactionService(Loop loop, int node, Rules rules, MetadataView view, Owners owners) {
    courier = new Courier(loop, addressOn(node));
    notices = new Notices(TransactionService.class, loop);
    var markers = new Markers(loop, courier, view, owners, notices);
    var clock = new ForgivingClock(loop::steadyMs, loop::nowMs);
    var charter =
        new Charter<Entry, Coordinator>(
            "transactions",
            Topic.TRANSACTIONS,
            Topic.TRANSACTIONS_PARTITIONS,
            new EntryLayout(),
            clock,
            new Quota(rules.maxBytes(), Settings.TRANSACTIONS_MAX_BYTES.key()),
            tenure ->
                new Coordinator(
                    rules, clock, tenure.quota(), new LiveOutbox(tenure, markers, notices)));
    shards = new Shards<>(loop, courier, view, owners, charter);
    view.watch(loop, () -> courier.giveUpOn(other -> !view.current().isUp(other)));
  }

  public static Address addressOn(int node) {
    return new Address(node, "transactions");
  }

  public Future<Void> start() {
    serve(Init.class, Coordinator::init);
    serve(End.class, Coordinator::end);
    this.<Enlisted, Enlist>serve(
        Enlist.class, (it, asked, reply) -> reply.answer(it.enlist(asked)));
    this.<Overview, Describe>serve(
        Describe.class, (it, asked, reply) -> reply.answer(it.describe(asked)));
    courier.serve(ListTransactions.class, request -> shards.gather(Coordinator::list));
    return courier.open().onSuccess(unused -> shards.start());
  }

  public void stop() {
    shards.stop();
  }

  private <R, Q extends TransactionRequest<R>> void serve(Class<Q> type, Call<Q, R> call) {
    courier.serve(
        type,
        request ->
            shards
                .current()
                .get(TransactionRequest.partitionOf(request.transactionalId()))
                .<R>ask((coordinator, reply) -> call.make(coordinator, request, reply))
                .onFailure(failure -> warn(request.transactionalId(), Refusal.of(failure))));
  }

  private void warn(String id, Refusal refusal) {
    if (WORTH_A_WARNING.contains(refusal.code())) {
      notices.warn("Refused the producer '%.100s': %s".formatted(id, refusal.getMessage()));
    }
  }
}
