package dev.millrace.kafka.transaction;

import dev.millrace.broker.Broker;
import dev.millrace.broker.transaction.TransactionCoordinatorClient.Routing;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.transaction.api.ProducerIdAndEpoch;
import io.vertx.core.Future;
import org.apache.kafka.common.message.EndTxnRequestData;
import org.apache.kafka.common.message.EndTxnResponseData;

/** EndTxn, which commits or aborts a transaction. */
record EndTxnApi(Broker broker) implements ApiTable.Handler<EndTxnRequestData> {
  private static final int FIRST_WITH_PRODUCER_FENCED = 2;
  private static final int FIRST_THAT_BUMPS_EPOCH = 5;

  @Override
  public Future<EndTxnResponseData> handle(RequestContext context, EndTxnRequestData request) {
    var producer = new ProducerIdAndEpoch(request.producerId(), request.producerEpoch());
    boolean bumpsEpoch = context.version() >= FIRST_THAT_BUMPS_EPOCH;
    return broker
        .transactions()
        .end(
            context.principal(),
            Routing.LOCAL,
            request.transactionalId(),
            producer,
            request.committed(),
            bumpsEpoch)
        .map(
            next ->
                new EndTxnResponseData().setProducerId(next.id()).setProducerEpoch(next.epoch()))
        .otherwise(
            failure ->
                new EndTxnResponseData()
                    .setErrorCode(
                        KafkaTypes.fencingCode(
                            failure, context.version() >= FIRST_WITH_PRODUCER_FENCED)));
  }
}
