package dev.millrace.kafka.transaction;

import dev.millrace.broker.Broker;
import dev.millrace.group.consumer.TopicPattern;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.transaction.api.TransactionPhase;
import dev.millrace.transaction.api.TransactionSummary;
import io.vertx.core.Future;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.kafka.common.message.ListTransactionsRequestData;
import org.apache.kafka.common.message.ListTransactionsResponseData;

/** ListTransactions: the transactions that this node coordinates. */
record ListTransactionsApi(Broker broker) implements ApiTable.Handler<ListTransactionsRequestData> {
  /** Kafka has these states too, so filtering by them is not an error. */
  private static final Set<String> STATES_NEVER_SHOWN = Set.of("Dead", "PrepareEpochFence");

  @Override
  public Future<ListTransactionsResponseData> handle(
      RequestContext context, ListTransactionsRequestData request) {
    long nowMs = broker.loop().nowMs();
    return broker
        .transactions()
        .listLocal(context.principal())
        .compose(all -> broker.loop().computeWorkers().run(() -> select(all, request, nowMs)))
        .otherwise(
            failure -> new ListTransactionsResponseData().setErrorCode(KafkaTypes.code(failure)));
  }

  private static ListTransactionsResponseData select(
      List<TransactionSummary> all, ListTransactionsRequestData request, long nowMs) {
    String pattern = request.transactionalIdPattern();
    Predicate<String> matches =
        pattern == null || pattern.isEmpty() ? id -> true : TopicPattern.compile(pattern);
    Set<String> states = new LinkedHashSet<>(request.stateFilters());
    Set<Long> producers = new HashSet<>(request.producerIdFilters());
    var response = new ListTransactionsResponseData();
    for (TransactionSummary each : all) {
      if ((states.isEmpty() || states.contains(DescribeTransactionsApi.stateName(each.phase())))
          && (producers.isEmpty() || producers.contains(each.producer().id()))
          && (request.durationFilter() < 0 || nowMs - each.startedMs() > request.durationFilter())
          && matches.test(each.transactionalId())) {
        response
            .transactionStates()
            .add(
                new ListTransactionsResponseData.TransactionState()
                    .setTransactionalId(each.transactionalId())
                    .setProducerId(each.producer().id())
                    .setTransactionState(DescribeTransactionsApi.stateName(each.phase())));
      }
    }
    Arrays.stream(TransactionPhase.values())
        .map(DescribeTransactionsApi::stateName)
        .forEach(states::remove);
    states.removeAll(STATES_NEVER_SHOWN);
    return response.setUnknownStateFilters(List.copyOf(states));
  }
}
