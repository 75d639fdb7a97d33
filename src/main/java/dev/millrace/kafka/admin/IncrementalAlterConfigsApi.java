package dev.millrace.kafka.admin;

import dev.millrace.broker.Broker;
import dev.millrace.kafka.admin.TopicConfigChanges.Resource;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.kafka.protocol.ResponseParts;
import dev.millrace.metadata.access.Operation;
import dev.millrace.metadata.controller.ControllerRequest.ChangeSettings;
import dev.millrace.metadata.settings.SettingChange;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import io.vertx.core.Future;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.apache.kafka.clients.admin.AlterConfigOp.OpType;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.message.IncrementalAlterConfigsRequestData;
import org.apache.kafka.common.message.IncrementalAlterConfigsResponseData;

/** IncrementalAlterConfigs. It also carries the commands for {@linkplain PipeConfigs pipes}. */
record IncrementalAlterConfigsApi(Broker broker)
    implements ApiTable.Handler<IncrementalAlterConfigsRequestData> {
  private static final Set<String> NODE_THROTTLES =
      Set.of(
          "leader.replication.throttled.rate",
          "follower.replication.throttled.rate",
          "replica.alter.log.dirs.io.max.bytes.per.second");

  @Override
  public Future<IncrementalAlterConfigsResponseData> handle(
      RequestContext context, IncrementalAlterConfigsRequestData request) {
    Set<Resource> duplicates =
        ResponseParts.duplicates(
            request.resources().stream()
                .map(each -> new Resource(each.resourceType(), each.resourceName())));
    var response = new IncrementalAlterConfigsResponseData();
    var parts = new ResponseParts();
    for (var requested : request.resources()) {
      var resource = new Resource(requested.resourceType(), requested.resourceName());
      var result = new IncrementalAlterConfigsResponseData.AlterConfigsResourceResponse();
      response
          .responses()
          .add(result.setResourceType(resource.type()).setResourceName(resource.name()));
      parts.add(
          () -> {
            List<SettingChange> changes =
                requested.configs().stream()
                    .map(
                        each ->
                            new SettingChange(
                                kind(each.configOperation()), each.name(), each.value()))
                    .toList();
            if (PipeConfigs.isPipeResource(resource.type(), resource.name())) {
              return PipeConfigs.change(
                  broker, context.principal(), resource.name(), changes, request.validateOnly());
            }
            if (clearsNodeThrottles(resource, changes)) {
              return broker
                  .nodes()
                  .<Void>withMetadata(
                      context.principal(),
                      Operation.ALTER_CONFIGS,
                      unused -> Future.succeededFuture());
            }
            UUID topicId = TopicConfigChanges.topicId(broker, context, resource, duplicates);
            return TopicConfigChanges.apply(
                    broker,
                    context,
                    new ChangeSettings(topicId, changes, false, request.validateOnly()))
                .<Void>mapEmpty();
          },
          done ->
              result
                  .setErrorCode(KafkaTypes.codeByName(done.cause()))
                  .setErrorMessage(KafkaTypes.message(done.cause())));
    }
    return parts.whenComplete(response);
  }

  /**
   * Kafka's reassignment tool ends by clearing throttles. No node has one, so there is nothing to
   * do.
   */
  private static boolean clearsNodeThrottles(Resource resource, List<SettingChange> changes) {
    return resource.type() == ConfigResource.Type.BROKER.id()
        && !changes.isEmpty()
        && changes.stream()
            .allMatch(
                each ->
                    each.kind() == SettingChange.Kind.RESET && NODE_THROTTLES.contains(each.key()));
  }

  private static SettingChange.Kind kind(byte operation) {
    OpType type = OpType.forId(operation);
    if (type == null) {
      throw new BrokerException(ErrorCode.INVALID_REQUEST, "Unknown operation " + operation);
    }
    return switch (type) {
      case SET -> SettingChange.Kind.SET;
      case DELETE -> SettingChange.Kind.RESET;
      case APPEND -> SettingChange.Kind.ADD_TO_LIST;
      case SUBTRACT -> SettingChange.Kind.REMOVE_FROM_LIST;
    };
  }
}
