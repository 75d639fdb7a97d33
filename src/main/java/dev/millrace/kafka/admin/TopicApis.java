package dev.millrace.kafka.admin;

import dev.millrace.broker.Broker;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.kafka.protocol.ResponseParts;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.access.Operation;
import dev.millrace.metadata.controller.ControllerRequest.AddPartitions;
import dev.millrace.metadata.controller.ControllerRequest.CreateTopic;
import dev.millrace.metadata.controller.ControllerRequest.DeleteTopic;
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
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.CreatePartitionsRequestData;
import org.apache.kafka.common.message.CreatePartitionsRequestData.CreatePartitionsAssignment;
import org.apache.kafka.common.message.CreatePartitionsRequestData.CreatePartitionsTopic;
import org.apache.kafka.common.message.CreatePartitionsResponseData;
import org.apache.kafka.common.message.CreatePartitionsResponseData.CreatePartitionsTopicResult;
import org.apache.kafka.common.message.CreateTopicsRequestData;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopic;
import org.apache.kafka.common.message.CreateTopicsResponseData;
import org.apache.kafka.common.message.CreateTopicsResponseData.CreatableTopicConfigs;
import org.apache.kafka.common.message.CreateTopicsResponseData.CreatableTopicResult;
import org.apache.kafka.common.message.DeleteTopicsRequestData;
import org.apache.kafka.common.message.DeleteTopicsRequestData.DeleteTopicState;
import org.apache.kafka.common.message.DeleteTopicsResponseData;
import org.apache.kafka.common.message.DeleteTopicsResponseData.DeletableTopicResult;

/** CreateTopics, CreatePartitions and DeleteTopics. */
final class TopicApis {
  private static final int UNSET = -1;

  private final Broker broker;

  TopicApis(Broker broker) {
    this.broker = broker;
  }

  Future<CreateTopicsResponseData> create(RequestContext context, CreateTopicsRequestData request) {
    Set<String> repeated =
        ResponseParts.duplicates(request.topics().stream().map(CreatableTopic::name));
    Set<String> answered = new HashSet<>();
    var response = new CreateTopicsResponseData();
    var outcomes = new ResponseParts();
    for (CreatableTopic requested : request.topics()) {
      if (!answered.add(requested.name())) {
        continue;
      }
      var result = new CreatableTopicResult().setName(requested.name());
      response.topics().add(result);
      outcomes.add(
          () -> {
            requireOnce(repeated.contains(requested.name()));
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
                result.setTopicConfigErrorCode(
                    KafkaTypes.code(ErrorCode.TOPIC_AUTHORIZATION_FAILED));
              } else {
                describe(created.result(), result);
              }
            }
          });
    }
    return outcomes.whenComplete(response);
  }

  Future<CreatePartitionsResponseData> addPartitions(
      RequestContext context, CreatePartitionsRequestData request) {
    Metadata metadata = broker.topics().metadata(context.principal());
    Set<String> repeated =
        ResponseParts.duplicates(request.topics().stream().map(CreatePartitionsTopic::name));
    Set<String> answered = new HashSet<>();
    var response = new CreatePartitionsResponseData();
    var outcomes = new ResponseParts();
    for (CreatePartitionsTopic requested : request.topics()) {
      if (!answered.add(requested.name())) {
        continue;
      }
      var result = new CreatePartitionsTopicResult().setName(requested.name());
      response.results().add(result);
      List<List<Integer>> assignment =
          requested.assignments() == null
              ? null
              : requested.assignments().stream()
                  .map(CreatePartitionsAssignment::brokerIds)
                  .toList();
      outcomes.add(
          () -> {
            requireOnce(repeated.contains(requested.name()));
            var id = metadata.require(requested.name()).id();
            var add = new AddPartitions(id, requested.count(), assignment, request.validateOnly());
            return broker.topics().change(context.principal(), add);
          },
          grown ->
              result
                  .setErrorCode(KafkaTypes.codeByName(grown.cause()))
                  .setErrorMessage(KafkaTypes.message(grown.cause())));
    }
    return outcomes.whenComplete(response);
  }

  Future<DeleteTopicsResponseData> delete(RequestContext context, DeleteTopicsRequestData request) {
    Metadata metadata = broker.topics().metadata(context.principal());
    List<DeleteTopicState> all = new ArrayList<>(request.topics());
    request.topicNames().forEach(name -> all.add(new DeleteTopicState().setName(name)));
    Set<Object> repeated =
        ResponseParts.duplicates(all.stream().map(each -> identity(each, metadata)));
    Set<Object> answered = new HashSet<>();
    List<DeletableTopicResult> results = new ArrayList<>();
    var outcomes = new ResponseParts();
    for (DeleteTopicState requested : all) {
      if (!answered.add(identity(requested, metadata))) {
        continue;
      }
      var result =
          new DeletableTopicResult().setName(requested.name()).setTopicId(requested.topicId());
      results.add(result);
      outcomes.add(
          () -> {
            requireOnce(repeated.contains(identity(requested, metadata)));
            return broker
                .topics()
                .change(context.principal(), new DeleteTopic(toDelete(requested, metadata).id()));
          },
          deleted -> {
            Throwable failure = deleted.cause();
            result.setErrorCode(
                requested.name() == null
                    ? KafkaTypes.code(failure)
                    : KafkaTypes.codeByName(failure));
            result.setErrorMessage(KafkaTypes.message(failure));
            if (deleted.succeeded()) {
              result
                  .setName(deleted.result().name())
                  .setTopicId(KafkaTypes.toKafka(deleted.result().id()));
            }
          });
    }
    // The response's collection is keyed by name, which a deletion by id learns only at the end.
    var response = new DeleteTopicsResponseData();
    return outcomes.whenComplete(response).andThen(unused -> response.responses().addAll(results));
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
                  .setConfigSource(DescribeConfigApis.sourceOf(topic, setting).id()));
    }
  }

  /** Equal for a topic's name and its id. */
  private static Object identity(DeleteTopicState requested, Metadata metadata) {
    Topic named = requested.name() == null ? null : metadata.find(requested.name());
    return named == null
        ? requested
        : new DeleteTopicState().setTopicId(KafkaTypes.toKafka(named.id()));
  }

  private static Topic toDelete(DeleteTopicState requested, Metadata metadata) {
    if ((requested.name() == null) == requested.topicId().equals(Uuid.ZERO_UUID)) {
      throw new BrokerException(
          ErrorCode.INVALID_REQUEST, "Give either the topic's name or its id");
    }
    return requested.name() == null
        ? metadata.require(KafkaTypes.fromKafka(requested.topicId()))
        : metadata.require(requested.name());
  }

  static void requireOnce(boolean isRepeated) {
    if (isRepeated) {
      throw new BrokerException(
          ErrorCode.INVALID_REQUEST, "The request names this topic more than once");
    }
  }
}
