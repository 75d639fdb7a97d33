package dev.millrace.kafka.admin;

import dev.millrace.broker.Broker;
import dev.millrace.kafka.net.Call;
import dev.millrace.kafka.net.KafkaTypes;
import dev.millrace.kafka.net.Outcomes;
import dev.millrace.metadata.ControllerRequest.ChangeSettings;
import dev.millrace.metadata.SettingChange;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.access.Operation;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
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

  Future<AlterConfigsResponseData> replace(Call call, AlterConfigsRequestData request) {
    Set<Resource> repeated =
        Outcomes.repeated(
            request.resources().stream()
                .map(r -> new Resource(r.resourceType(), r.resourceName())));
    var response = new AlterConfigsResponseData();
    var outcomes = new Outcomes();
    for (var asked : request.resources()) {
      var resource = new Resource(asked.resourceType(), asked.resourceName());
      var result = new AlterConfigsResponseData.AlterConfigsResourceResponse();
      response
          .responses()
          .add(result.setResourceType(resource.type()).setResourceName(resource.name()));
      List<SettingChange> changes =
          asked.configs().stream()
              .map(each -> SettingChange.set(each.name(), each.value()))
              .toList();
      outcomes.add(
          () ->
              apply(
                  call,
                  new ChangeSettings(
                      topicId(call, resource, repeated), changes, true, request.validateOnly())),
          done ->
              result
                  .setErrorCode(KafkaTypes.codeByName(done.cause()))
                  .setErrorMessage(KafkaTypes.message(done.cause())));
    }
    return outcomes.then(response);
  }

  Future<IncrementalAlterConfigsResponseData> change(
      Call call, IncrementalAlterConfigsRequestData request) {
    Set<Resource> repeated =
        Outcomes.repeated(
            request.resources().stream()
                .map(r -> new Resource(r.resourceType(), r.resourceName())));
    var response = new IncrementalAlterConfigsResponseData();
    var outcomes = new Outcomes();
    for (var asked : request.resources()) {
      var resource = new Resource(asked.resourceType(), asked.resourceName());
      var result = new IncrementalAlterConfigsResponseData.AlterConfigsResourceResponse();
      response
          .responses()
          .add(result.setResourceType(resource.type()).setResourceName(resource.name()));
      outcomes.add(
          () -> {
            List<SettingChange> changes =
                asked.configs().stream()
                    .map(
                        each ->
                            new SettingChange(
                                kind(each.configOperation()), each.name(), each.value()))
                    .toList();
            if (PipeConfigs.names(resource.type(), resource.name())) {
              return PipeConfigs.change(
                  broker, call.principal(), resource.name(), changes, request.validateOnly());
            }
            if (clearsNodeThrottles(resource, changes)) {
              return broker
                  .nodes()
                  .<Void>with(
                      call.principal(),
                      Operation.ALTER_CONFIGS,
                      unused -> Future.succeededFuture());
            }
            UUID topicId = topicId(call, resource, repeated);
            return apply(call, new ChangeSettings(topicId, changes, false, request.validateOnly()))
                .<Void>mapEmpty();
          },
          done ->
              result
                  .setErrorCode(KafkaTypes.codeByName(done.cause()))
                  .setErrorMessage(KafkaTypes.message(done.cause())));
    }
    return outcomes.then(response);
  }

  /** Kafka's reassignment tool ends with this. No node has a throttle, so it is already done. */
  private static boolean clearsNodeThrottles(Resource resource, List<SettingChange> changes) {
    return resource.type() == ConfigResource.Type.BROKER.id()
        && !changes.isEmpty()
        && changes.stream()
            .allMatch(
                each ->
                    each.kind() == SettingChange.Kind.RESET && NODE_THROTTLES.contains(each.key()));
  }

  private Future<Topic> apply(Call call, ChangeSettings change) {
    for (SettingChange each : change.changes()) {
      if (each.value() == null && each.kind() != SettingChange.Kind.RESET) {
        throw new Refusal(ErrorCode.INVALID_REQUEST, each.key() + " needs a value");
      }
    }
    return broker.topics().change(call.principal(), change);
  }

  private UUID topicId(Call call, Resource resource, Set<Resource> repeated) {
    if (resource.type() != ConfigResource.Type.TOPIC.id()) {
      throw new Refusal(
          ErrorCode.INVALID_REQUEST,
          "Only a topic's settings can be changed this way; a node's are in its config file");
    }
    TopicApis.requireOnce(repeated.contains(resource));
    if (resource.name().isEmpty()) {
      throw new Refusal(ErrorCode.INVALID_REQUEST, "The request names no topic");
    }
    return broker.topics().named(call.principal(), Operation.ALTER_CONFIGS, resource.name()).id();
  }

  private static SettingChange.Kind kind(byte operation) {
    OpType type = OpType.forId(operation);
    if (type == null) {
      throw new Refusal(ErrorCode.INVALID_REQUEST, "Unknown operation " + operation);
    }
    return switch (type) {
      case SET -> SettingChange.Kind.SET;
      case DELETE -> SettingChange.Kind.RESET;
      case APPEND -> SettingChange.Kind.ADD_TO_LIST;
      case SUBTRACT -> SettingChange.Kind.REMOVE_FROM_LIST;
    };
  }
}
