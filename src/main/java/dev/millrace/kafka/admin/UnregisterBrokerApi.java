package dev.millrace.kafka.admin;

import dev.millrace.broker.Broker;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import io.vertx.core.Future;
import org.apache.kafka.common.message.UnregisterBrokerRequestData;
import org.apache.kafka.common.message.UnregisterBrokerResponseData;

/** UnregisterBroker, which removes a node from the cluster. */
record UnregisterBrokerApi(Broker broker) implements ApiTable.Handler<UnregisterBrokerRequestData> {
  @Override
  public Future<UnregisterBrokerResponseData> handle(
      RequestContext context, UnregisterBrokerRequestData request) {
    return broker
        .nodes()
        .remove(context.principal(), request.brokerId())
        .transform(
            done ->
                Future.succeededFuture(
                    new UnregisterBrokerResponseData()
                        .setErrorCode(KafkaTypes.code(done.cause()))
                        .setErrorMessage(KafkaTypes.message(done.cause()))));
  }
}
