package dev.millrace.kafka.admin;

import dev.millrace.broker.Broker;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.kafka.protocol.ResponseParts;
import dev.millrace.metadata.Topic;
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
import org.apache.kafka.common.message.AlterConfigsRequestData;
import org.apache.kafka.common.message.AlterConfigsResponseData;
import org.apache.kafka.common.message.IncrementalAlterConfigsRequestData;
import org.apache.kafka.common.message.IncrementalAlterConfigsResponseData;

/** AlterConfigs and IncrementalAlterConfigs. Only topics have settings that can change. */
final class AlterConfigApis {
  private static final Set<String> NODE_THROTTLES =
      Set.of(
          "leader.replication.throttled.rate",
          "follower.replication.throttled.rate",
          "replica.alter.log.dirs.io.max.bytes.per.second");

  private record Resource(byte type, String name) {}

  private final Broker broker;

  AlterConfigApis(Broker broker) {
    this.broker = broker;
  }

  Future<AlterConfigsResponseData> replace(
      RequestContext context, AlterConfigsRequestData request) {
    Set<Resource> repeated =
        ResponseParts.duplicates(
            request.resources().stream()
                .map(r -> new Resource(r.resourceType(), r.resourceName())));
    var response = new AlterConfigsResponseData();
    var outcomes = new ResponseParts();
    for (var requested : request.resources()) {
      var resource = new Resource(requested.resourceType(), requested.resourceName());
      var result = new AlterConfigsResponseData.AlterConfigsResourceResponse();
      response
          .responses()
          .add(result.setResourceType(resource.type()).setResourceName(resource.name()));
      List<SettingChange> changes =
          requested.configs().stream()
              .map(each -> SettingChange.set(each.name(), each.value()))
              .toList();
      outcomes.add(
          () ->
              apply(
                  context,
                  new ChangeSettings(
                      topicId(context, resource, repeated), changes, true, request.validateOnly())),
          done ->
              result
                  .setErrorCode(KafkaTypes.codeByName(done.cause()))
                  .setErrorMessage(KafkaTypes.message(done.cause())));
    }
    return outcomes.whenComplete(response);
  }

  Future<IncrementalAlterConfigsResponseData> change(
      RequestContext context, IncrementalAlterConfigsRequestData request) {
    Set<Resource> repeated =
        ResponseParts.duplicates(
            request.resources().stream()
                .map(r -> new Resource(r.resourceType(), r.resourceName())));
    var response = new IncrementalAlterConfigsResponseData();
    var outcomes = new ResponseParts();
    for (var requested : request.resources()) {
      var resource = new Resource(requested.resourceType(), requested.resourceName());
      var result = new IncrementalAlterConfigsResponseData.AlterConfigsResourceResponse();
      response
          .responses()
          .add(result.setResourceType(resource.type()).setResourceName(resource.name()));
      outcomes.add(
          () -> {
            List<SettingChange> changes =
                requested.configs().stream()
                    .map(
                        each ->
                            new SettingChange(
                                kind(each.configOperation()), each.name(), each.value()))
                    .toList();
            if (PipeConfigs.names(resource.type(), resource.name())) {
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
            UUID topicId = topicId(context, resource, repeated);
            return apply(
                    context, new ChangeSettings(topicId, changes, false, request.validateOnly()))
                .<Void>mapEmpty();
          },
          done ->
              result
                  .setErrorCode(KafkaTypes.codeByName(done.cause()))
                  .setErrorMessage(KafkaTypes.message(done.cause())));
    }
    return outcomes.whenComplete(response);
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

  private Future<Topic> apply(RequestContext context, ChangeSettings change) {
    for (SettingChange each : change.changes()) {
      if (each.value() == null && each.kind() != SettingChange.Kind.RESET) {
        throw new BrokerException(ErrorCode.INVALID_REQUEST, each.key() + " needs a value");
      }
    }
    return broker.topics().change(context.principal(), change);
  }

  private UUID topicId(RequestContext context, Resource resource, Set<Resource> repeated) {
    if (resource.type() != ConfigResource.Type.TOPIC.id()) {
      throw new BrokerException(
          ErrorCode.INVALID_REQUEST,
          "Only a topic's settings can be changed this way; a node's are in its config file");
    }
    TopicApis.requireOnce(repeated.contains(resource));
    if (resource.name().isEmpty()) {
      throw new BrokerException(ErrorCode.INVALID_REQUEST, "The request names no topic");
    }
    return broker
        .topics()
        .requireByName(context.principal(), Operation.ALTER_CONFIGS, resource.name())
        .id();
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
