package dev.millrace.kafka.security;

import dev.millrace.broker.Broker;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.metadata.access.Operation;
import io.vertx.core.Future;
import org.apache.kafka.common.message.DescribeClientQuotasRequestData;
import org.apache.kafka.common.message.DescribeClientQuotasResponseData;

/**
 * DescribeClientQuotas, which Kafka's tool sends before it shows users. The response is empty,
 * since no quota can be set for a single client.
 */
record DescribeClientQuotasApi(Broker broker)
    implements ApiTable.Handler<DescribeClientQuotasRequestData> {
  @Override
  public Future<DescribeClientQuotasResponseData> handle(
      RequestContext context, DescribeClientQuotasRequestData request) {
    var response = new DescribeClientQuotasResponseData().setErrorMessage(null);
    return broker
        .nodes()
        .withMetadata(
            context.principal(),
            Operation.DESCRIBE_CONFIGS,
            unused -> Future.succeededFuture(response))
        .otherwise(
            failure ->
                response
                    .setErrorCode(KafkaTypes.code(failure))
                    .setErrorMessage(KafkaTypes.message(failure)));
  }
}
