package dev.millrace.kafka.admin;

import dev.millrace.broker.Broker;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.kafka.protocol.ResponseParts;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.access.Operation;
import dev.millrace.metadata.controller.ControllerRequest.ChangeSettings;
import dev.millrace.metadata.settings.SettingChange;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import io.vertx.core.Future;
import java.util.Set;
import java.util.UUID;
import org.apache.kafka.common.config.ConfigResource;

/**
 * What AlterConfigs and IncrementalAlterConfigs share. Only topics have configs that can change.
 */
final class TopicConfigChanges {
  record Resource(byte type, String name) {}

  private TopicConfigChanges() {}

  static Future<Topic> apply(Broker broker, RequestContext context, ChangeSettings change) {
    for (SettingChange each : change.changes()) {
      if (each.value() == null && each.kind() != SettingChange.Kind.RESET) {
        throw new BrokerException(ErrorCode.INVALID_REQUEST, each.key() + " needs a value");
      }
    }
    return broker.topics().change(context.principal(), change);
  }

  static UUID topicId(
      Broker broker, RequestContext context, Resource resource, Set<Resource> duplicates) {
    if (resource.type() != ConfigResource.Type.TOPIC.id()) {
      throw new BrokerException(
          ErrorCode.INVALID_REQUEST,
          "Only a topic's settings can be changed this way; a node's are in its config file");
    }
    ResponseParts.requireUniqueTopic(duplicates.contains(resource));
    if (resource.name().isEmpty()) {
      throw new BrokerException(ErrorCode.INVALID_REQUEST, "The request names no topic");
    }
    return broker
        .topics()
        .requireByName(context.principal(), Operation.ALTER_CONFIGS, resource.name())
        .id();
  }
}
