package dev.millrace.kafka.admin;

import dev.millrace.broker.Broker;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.access.Operation;
import dev.millrace.model.ErrorCode;
import io.vertx.core.Future;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.message.ListConfigResourcesRequestData;
import org.apache.kafka.common.message.ListConfigResourcesResponseData;

/** ListConfigResources. */
record ListConfigResourcesApi(Broker broker)
    implements ApiTable.Handler<ListConfigResourcesRequestData> {
  private static final byte TOPIC = ConfigResource.Type.TOPIC.id();
  private static final byte BROKER = ConfigResource.Type.BROKER.id();

  /** Version 0 lists only client metrics, of which there are none. */
  @Override
  public Future<ListConfigResourcesResponseData> handle(
      RequestContext context, ListConfigResourcesRequestData request) {
    return broker
        .nodes()
        .withMetadata(
            context.principal(),
            Operation.DESCRIBE_CONFIGS,
            metadata -> list(context, request, metadata))
        .otherwise(
            failure ->
                new ListConfigResourcesResponseData().setErrorCode(KafkaTypes.code(failure)));
  }

  private Future<ListConfigResourcesResponseData> list(
      RequestContext context, ListConfigResourcesRequestData request, Metadata metadata) {
    var response = new ListConfigResourcesResponseData();
    if (request.resourceTypes().stream()
        .anyMatch(type -> ConfigResource.Type.forId(type) == ConfigResource.Type.UNKNOWN)) {
      return Future.succeededFuture(response.setErrorCode(ErrorCode.UNSUPPORTED_VERSION.number()));
    }
    boolean all = context.version() > 0 && request.resourceTypes().isEmpty();
    if (all || request.resourceTypes().contains(TOPIC)) {
      for (Topic topic : metadata.topics()) {
        response.configResources().add(resource(TOPIC, topic.name()));
      }
    }
    if (all || request.resourceTypes().contains(BROKER)) {
      response.configResources().add(resource(BROKER, String.valueOf(broker.node())));
    }
    return Future.succeededFuture(response);
  }

  private static ListConfigResourcesResponseData.ConfigResource resource(byte type, String name) {
    return new ListConfigResourcesResponseData.ConfigResource()
        .setResourceType(type)
        .setResourceName(name);
  }
}
