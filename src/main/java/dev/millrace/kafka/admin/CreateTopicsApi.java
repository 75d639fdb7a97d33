package dev.millrace.kafka.admin;

import dev.millrace.broker.Broker;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.kafka.protocol.ResponseParts;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.access.Operation;
import dev.millrace.metadata.controller.ControllerRequest.CreateTopic;
import dev.millrace.metadata.settings.SettingChange;
import dev.millrace.metadata.settings.TopicSetting;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.message.CreateTopicsRequestData;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopic;
import org.apache.kafka.common.message.CreateTopicsResponseData;
import org.apache.kafka.common.message.CreateTopicsResponseData.CreatableTopicConfigs;
import org.apache.kafka.common.message.CreateTopicsResponseData.CreatableTopicResult;

/** CreateTopics. */
record CreateTopicsApi(Broker broker) implements ApiTable.Handler<CreateTopicsRequestData> {
  private static final int UNSET = -1;

  @Override
  public Future<CreateTopicsResponseData> handle(
      RequestContext context, CreateTopicsRequestData request) {
    Set<String> duplicates =
        ResponseParts.duplicates(request.topics().stream().map(CreatableTopic::name));
    Set<String> seen = new HashSet<>();
    var response = new CreateTopicsResponseData();
    var parts = new ResponseParts();
    for (CreatableTopic requested : request.topics()) {
      if (!seen.add(requested.name())) {
        continue;
      }
      var result = new CreatableTopicResult().setName(requested.name());
      response.topics().add(result);
      parts.add(
          () -> {
            ResponseParts.requireUniqueTopic(duplicates.contains(requested.name()));
            return broker
                .topics()
                .change(context.principal(), toCreate(requested, request.validateOnly()));
          },
          created -> {
            result.setErrorCode(KafkaTypes.code(created.cause()));
            result.setErrorMessage(KafkaTypes.message(created.cause()));
            if (created.succeeded()) {
              result.setTopicId(KafkaTypes.toKafka(created.result().id()));
              if (broker
                  .topics()
                  .metadata(context.principal(), Operation.DESCRIBE_CONFIGS)
                  .hides(requested.name())) {
                result.setTopicConfigErrorCode(ErrorCode.TOPIC_AUTHORIZATION_FAILED.number());
              } else {
                describe(created.result(), result);
              }
            }
          });
    }
    return parts.whenComplete(response);
  }

  private static CreateTopic toCreate(CreatableTopic requested, boolean dryRun) {
    List<List<Integer>> assignment = new ArrayList<>();
    for (int index = 0; index < requested.assignments().size(); index++) {
      var nodes = requested.assignments().find(index);
      if (nodes == null) {
        throw new BrokerException(
            ErrorCode.INVALID_REPLICA_ASSIGNMENT, "The assignment leaves out partition " + index);
      }
      assignment.add(nodes.brokerIds());
    }
    // Of a setting that is given twice, the last counts.
    Map<String, SettingChange> settings = new LinkedHashMap<>();
    requested
        .configs()
        .forEach(each -> settings.put(each.name(), SettingChange.set(each.name(), each.value())));
    return new CreateTopic(
        requested.name(),
        requested.numPartitions() == UNSET ? null : requested.numPartitions(),
        requested.replicationFactor() == UNSET ? null : (int) requested.replicationFactor(),
        assignment,
        List.copyOf(settings.values()),
        dryRun);
  }

  private static void describe(Topic topic, CreatableTopicResult result) {
    result
        .setNumPartitions(topic.partitions().size())
        .setReplicationFactor((short) topic.replicas());
    for (TopicSetting setting : TopicSetting.values()) {
      result
          .configs()
          .add(
              new CreatableTopicConfigs()
                  .setName(setting.key())
                  .setValue(topic.valueOf(setting))
                  .setConfigSource(DescribeConfigsApi.sourceOf(topic, setting).id()));
    }
  }
}
