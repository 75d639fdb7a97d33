package dev.millrace.kafka.admin;

import dev.millrace.broker.Broker;
import dev.millrace.kafka.net.Call;
import dev.millrace.kafka.net.KafkaTypes;
import dev.millrace.kafka.net.Outcomes;
import dev.millrace.metadata.ControllerRequest.AddPartitions;
import dev.millrace.metadata.ControllerRequest.CreateTopic;
import dev.millrace.metadata.ControllerRequest.DeleteTopic;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.SettingChange;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.TopicSetting;
import dev.millrace.metadata.access.Operation;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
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

  Future<CreateTopicsResponseData> create(Call call, CreateTopicsRequestData request) {
    Set<String> repeated = Outcomes.repeated(request.topics().stream().map(CreatableTopic::name));
    Set<String> answered = new HashSet<>();
    var response = new CreateTopicsResponseData();
    var outcomes = new Outcomes();
    for (CreatableTopic asked : request.topics()) {
      if (!answered.add(asked.name())) {
        continue;
      }
      var result = new CreatableTopicResult().setName(asked.name());
      response.topics().add(result);
      outcomes.add(
          () -> {
            requireOnce(repeated.contains(asked.name()));
            return broker
                .topics()
                .change(call.principal(), toCreate(asked, request.validateOnly()));
          },
          created -> {
            result.setErrorCode(KafkaTypes.code(created.cause()));
            result.setErrorMessage(KafkaTypes.message(created.cause()));
            if (created.succeeded()) {
              result.setTopicId(KafkaTypes.toKafka(created.result().id()));
              if (broker
                  .topics()
                  .metadata(call.principal(), Operation.DESCRIBE_CONFIGS)
                  .hides(asked.name())) {
                result.setTopicConfigErrorCode(
                    KafkaTypes.code(ErrorCode.TOPIC_AUTHORIZATION_FAILED));
              } else {
                describe(created.result(), result);
              }
            }
          });
    }
    return outcomes.then(response);
  }

  Future<CreatePartitionsResponseData> addPartitions(
      Call call, CreatePartitionsRequestData request) {
    Metadata metadata = broker.topics().metadata(call.principal());
    Set<String> repeated =
        Outcomes.repeated(request.topics().stream().map(CreatePartitionsTopic::name));
    Set<String> answered = new HashSet<>();
    var response = new CreatePartitionsResponseData();
    var outcomes = new Outcomes();
    for (CreatePartitionsTopic asked : request.topics()) {
      if (!answered.add(asked.name())) {
        continue;
      }
      var result = new CreatePartitionsTopicResult().setName(asked.name());
      response.results().add(result);
      List<List<Integer>> assignment =
          asked.assignments() == null
              ? null
              : asked.assignments().stream().map(CreatePartitionsAssignment::brokerIds).toList();
      outcomes.add(
          () -> {
            requireOnce(repeated.contains(asked.name()));
            var id = metadata.require(asked.name()).id();
            var add = new AddPartitions(id, asked.count(), assignment, request.validateOnly());
            return broker.topics().change(call.principal(), add);
          },
          grown ->
              result
                  .setErrorCode(KafkaTypes.codeByName(grown.cause()))
                  .setErrorMessage(KafkaTypes.message(grown.cause())));
    }
    return outcomes.then(response);
  }

  Future<DeleteTopicsResponseData> delete(Call call, DeleteTopicsRequestData request) {
    Metadata metadata = broker.topics().metadata(call.principal());
    List<DeleteTopicState> all = new ArrayList<>(request.topics());
    request.topicNames().forEach(name -> all.add(new DeleteTopicState().setName(name)));
    Set<Object> repeated = Outcomes.repeated(all.stream().map(each -> identity(each, metadata)));
    Set<Object> answered = new HashSet<>();
    List<DeletableTopicResult> results = new ArrayList<>();
    var outcomes = new Outcomes();
    for (DeleteTopicState asked : all) {
      if (!answered.add(identity(asked, metadata))) {
        continue;
      }
      var result = new DeletableTopicResult().setName(asked.name()).setTopicId(asked.topicId());
      results.add(result);
      outcomes.add(
          () -> {
            requireOnce(repeated.contains(identity(asked, metadata)));
            return broker
                .topics()
                .change(call.principal(), new DeleteTopic(toDelete(asked, metadata).id()));
          },
          deleted -> {
            Throwable failure = deleted.cause();
            result.setErrorCode(
                asked.name() == null ? KafkaTypes.code(failure) : KafkaTypes.codeByName(failure));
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
    return outcomes.then(response).andThen(unused -> response.responses().addAll(results));
  }

  private static CreateTopic toCreate(CreatableTopic asked, boolean dryRun) {
    List<List<Integer>> assignment = new ArrayList<>();
    for (int index = 0; index < asked.assignments().size(); index++) {
      var nodes = asked.assignments().find(index);
      if (nodes == null) {
        throw new Refusal(
            ErrorCode.INVALID_REPLICA_ASSIGNMENT, "The assignment leaves out partition " + index);
      }
      assignment.add(nodes.brokerIds());
    }
    // Of a setting that is given twice, the last counts.
    Map<String, SettingChange> settings = new LinkedHashMap<>();
    asked
        .configs()
        .forEach(each -> settings.put(each.name(), SettingChange.set(each.name(), each.value())));
    return new CreateTopic(
        asked.name(),
        asked.numPartitions() == UNSET ? null : asked.numPartitions(),
        asked.replicationFactor() == UNSET ? null : (int) asked.replicationFactor(),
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

  /** The same for a topic's name as for its id. */
  private static Object identity(DeleteTopicState asked, Metadata metadata) {
    Topic named = asked.name() == null ? null : metadata.find(asked.name());
    return named == null
        ? asked
        : new DeleteTopicState().setTopicId(KafkaTypes.toKafka(named.id()));
  }

  private static Topic toDelete(DeleteTopicState asked, Metadata metadata) {
    if ((asked.name() == null) == asked.topicId().equals(Uuid.ZERO_UUID)) {
      throw new Refusal(ErrorCode.INVALID_REQUEST, "Give either the topic's name or its id");
    }
    return asked.name() == null
        ? metadata.require(KafkaTypes.fromKafka(asked.topicId()))
        : metadata.require(asked.name());
  }

  static void requireOnce(boolean isRepeated) {
    if (isRepeated) {
      throw new Refusal(ErrorCode.INVALID_REQUEST, "The request names this topic more than once");
    }
  }
}
