package dev.millrace.kafka.transaction;

import dev.millrace.broker.Broker;
import dev.millrace.broker.transaction.TransactionCoordinatorClient.Routing;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.transaction.api.ProducerIdAndEpoch;
import dev.millrace.transaction.api.TransactionParticipants;
import dev.millrace.transaction.api.TransactionRequest.AddToTxn;
import io.vertx.core.Future;
import org.apache.kafka.common.message.AddOffsetsToTxnRequestData;
import org.apache.kafka.common.message.AddOffsetsToTxnResponseData;

/** AddOffsetsToTxn, which adds a group to a transaction. */
record AddOffsetsToTxnApi(Broker broker) implements ApiTable.Handler<AddOffsetsToTxnRequestData> {
  private static final int FIRST_WITH_PRODUCER_FENCED = 2;

  @Override
  public Future<AddOffsetsToTxnResponseData> handle(
      RequestContext context, AddOffsetsToTxnRequestData request) {
    var producer = new ProducerIdAndEpoch(request.producerId(), request.producerEpoch());
    var addToTxn =
        new AddToTxn(
            request.transactionalId(),
            producer,
            TransactionParticipants.ofGroup(request.groupId()),
            true);
    var response = new AddOffsetsToTxnResponseData();
    return broker
        .transactions()
        .addToTransaction(context.principal(), Routing.LOCAL, addToTxn)
        .map(response)
        .otherwise(
            failure ->
                response.setErrorCode(
                    KafkaTypes.fencingCode(
                        failure, context.version() >= FIRST_WITH_PRODUCER_FENCED)));
  }
}
