package dev.millrace.kafka.transaction;

import dev.millrace.broker.Broker;
import dev.millrace.broker.transaction.TransactionCoordinatorClient.Routing;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.transaction.api.ProducerIdAndEpoch;
import io.vertx.core.Future;
import org.apache.kafka.common.message.InitProducerIdRequestData;
import org.apache.kafka.common.message.InitProducerIdResponseData;

/** InitProducerId, for idempotent and transactional producers. */
record InitProducerIdApi(Broker broker) implements ApiTable.Handler<InitProducerIdRequestData> {
  private static final int FIRST_WITH_PRODUCER_FENCED = 4;

  /** A producer without a transactional id gets a new id, even if it names its old one. */
  @Override
  public Future<InitProducerIdResponseData> handle(
      RequestContext context, InitProducerIdRequestData request) {
    if ((request.producerId() == -1) != (request.producerEpoch() == -1)) {
      return Future.succeededFuture(errorResponse(ErrorCode.INVALID_REQUEST.number()));
    }
    if (request.transactionalId() != null) {
      return initTransactions(context, request);
    }
    return broker
        .producerIds()
        .next(context.principal())
        .map(id -> new InitProducerIdResponseData().setProducerId(id).setProducerEpoch((short) 0))
        // Clients retry COORDINATOR_LOAD_IN_PROGRESS, and give up on a storage error.
        .otherwise(
            failure ->
                errorResponse(
                    BrokerException.of(failure).code() == ErrorCode.CLUSTER_AUTHORIZATION_FAILED
                        ? KafkaTypes.code(failure)
                        : ErrorCode.COORDINATOR_LOAD_IN_PROGRESS.number()));
  }

  private Future<InitProducerIdResponseData> initTransactions(
      RequestContext context, InitProducerIdRequestData request) {
    ProducerIdAndEpoch current =
        request.producerId() == -1
            ? null
            : new ProducerIdAndEpoch(request.producerId(), request.producerEpoch());
    return broker
        .transactions()
        .init(
            context.principal(),
            Routing.LOCAL,
            request.transactionalId(),
            request.transactionTimeoutMs(),
            current)
        .map(
            producer ->
                new InitProducerIdResponseData()
                    .setProducerId(producer.id())
                    .setProducerEpoch(producer.epoch()))
        .otherwise(
            failure ->
                errorResponse(
                    KafkaTypes.fencingCode(
                        failure, context.version() >= FIRST_WITH_PRODUCER_FENCED)));
  }

  private static InitProducerIdResponseData errorResponse(short code) {
    return new InitProducerIdResponseData().setErrorCode(code).setProducerEpoch((short) -1);
  }
}
