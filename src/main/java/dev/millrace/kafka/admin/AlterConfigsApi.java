package dev.millrace.kafka.admin;

import dev.millrace.broker.Broker;
import dev.millrace.kafka.admin.TopicConfigChanges.Resource;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.kafka.protocol.ResponseParts;
import dev.millrace.metadata.controller.ControllerRequest.ChangeSettings;
import dev.millrace.metadata.settings.SettingChange;
import io.vertx.core.Future;
import java.util.List;
import java.util.Set;
import org.apache.kafka.common.message.AlterConfigsRequestData;
import org.apache.kafka.common.message.AlterConfigsResponseData;

/** AlterConfigs, which replaces all of a topic's overrides. */
record AlterConfigsApi(Broker broker) implements ApiTable.Handler<AlterConfigsRequestData> {
  @Override
  public Future<AlterConfigsResponseData> handle(
      RequestContext context, AlterConfigsRequestData request) {
    Set<Resource> duplicates =
        ResponseParts.duplicates(
            request.resources().stream()
                .map(each -> new Resource(each.resourceType(), each.resourceName())));
    var response = new AlterConfigsResponseData();
    var parts = new ResponseParts();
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
      parts.add(
          () ->
              TopicConfigChanges.apply(
                  broker,
                  context,
                  new ChangeSettings(
                      TopicConfigChanges.topicId(broker, context, resource, duplicates),
                      changes,
                      true,
                      request.validateOnly())),
          done ->
              result
                  .setErrorCode(KafkaTypes.codeByName(done.cause()))
                  .setErrorMessage(KafkaTypes.message(done.cause())));
    }
    return parts.whenComplete(response);
  }
}
