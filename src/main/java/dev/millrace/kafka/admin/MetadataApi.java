package dev.millrace.kafka.admin;

import dev.millrace.broker.Broker;
import dev.millrace.config.HostPort;
import dev.millrace.kafka.net.Call;
import dev.millrace.kafka.net.Endpoints;
import dev.millrace.kafka.net.KafkaTypes;
import dev.millrace.kafka.net.Outcomes;
import dev.millrace.metadata.Member;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.Placement;
import dev.millrace.metadata.Topic;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataRequestData.MetadataRequestTopic;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.MetadataResponseData.MetadataResponseBroker;
import org.apache.kafka.common.message.MetadataResponseData.MetadataResponsePartition;
import org.apache.kafka.common.message.MetadataResponseData.MetadataResponseTopic;
import org.apache.kafka.common.protocol.Errors;

/** Metadata. A topic that the request creates is in its answer already. */
final class MetadataApi {
  private static final int FIRST_WITH_LOOKUP_BY_ID = 12;

  private final Broker broker;

  MetadataApi(Broker broker) {
    this.broker = broker;
  }

  Future<MetadataResponseData> handle(Call call, MetadataRequestData request) {
    Metadata metadata = broker.topics().metadata(call.principal());
    MetadataResponseData response = nodes(call, request);
    List<MetadataResponseTopic> topics = new ArrayList<>();
    var outcomes = new Outcomes();
    if (request.topics() == null || (call.version() == 0 && request.topics().isEmpty())) {
      metadata.topics().forEach(topic -> topics.add(describe(call, topic, request)));
    } else {
      for (MetadataRequestTopic asked : new LinkedHashSet<>(request.topics())) {
        int place = topics.size();
        topics.add(new MetadataResponseTopic());
        outcomes.add(
            () -> find(call, asked, request.allowAutoTopicCreation()),
            found ->
                topics.set(
                    place,
                    found.succeeded()
                        ? describe(call, found.result(), request)
                        : missing(call, request, asked, found.cause())));
      }
    }
    return outcomes.then(response).andThen(unused -> response.topics().addAll(topics));
  }

  private MetadataResponseData nodes(Call call, MetadataRequestData request) {
    Metadata metadata = broker.topics().metadata(call.principal());
    var endpoints = new Endpoints(call.client(), broker.node(), metadata);
    var response =
        new MetadataResponseData()
            .setClusterId(ClusterApis.clusterId(broker, call))
            // Any node passes admin calls on to the controller.
            .setControllerId(broker.node());
    for (Member member : metadata.members()) {
      HostPort address = endpoints.of(member.id());
      if (address != null && !member.fenced()) {
        response
            .brokers()
            .add(
                new MetadataResponseBroker()
                    .setNodeId(member.id())
                    .setHost(address.host())
                    .setPort(address.port())
                    .setRack(member.node().rack()));
      }
    }
    if (request.includeClusterAuthorizedOperations()) {
      response.setClusterAuthorizedOperations(Operations.onCluster(broker, call));
    }
    return response;
  }

  private Future<Topic> find(Call call, MetadataRequestTopic asked, boolean mayCreate) {
    if (!isById(asked)) {
      return broker.topics().find(call.principal(), asked.name(), mayCreate);
    }
    if (call.version() < FIRST_WITH_LOOKUP_BY_ID) {
      throw new Refusal(
          ErrorCode.INVALID_REQUEST,
          "Metadata needs topic names before version " + FIRST_WITH_LOOKUP_BY_ID);
    }
    Metadata metadata = broker.topics().metadata(call.principal());
    return Future.succeededFuture(metadata.require(KafkaTypes.fromKafka(asked.topicId())));
  }

  private static boolean isById(MetadataRequestTopic asked) {
    return asked.name() == null || !asked.topicId().equals(Uuid.ZERO_UUID);
  }

  private MetadataResponseTopic missing(
      Call call, MetadataRequestData request, MetadataRequestTopic asked, Throwable failure) {
    short code = KafkaTypes.code(failure);
    var missing = new MetadataResponseTopic();
    if (request.includeTopicAuthorizedOperations() && !isById(asked)) {
      missing.setTopicAuthorizedOperations(Operations.onTopic(broker, call, asked.name()));
    }
    String noName = call.version() < FIRST_WITH_LOOKUP_BY_ID ? "" : null;
    return missing
        .setName(isById(asked) ? noName : asked.name())
        .setTopicId(asked.topicId())
        // The topic could not be stored just now, and this is the error on which clients ask again.
        .setErrorCode(
            code == Errors.KAFKA_STORAGE_ERROR.code() || code == Errors.REQUEST_TIMED_OUT.code()
                ? Errors.LEADER_NOT_AVAILABLE.code()
                : code);
  }

  private MetadataResponseTopic describe(Call call, Topic topic, MetadataRequestData request) {
    Metadata metadata = broker.topics().metadata(call.principal());
    var described =
        new MetadataResponseTopic()
            .setName(topic.name())
            .setTopicId(KafkaTypes.toKafka(topic.id()))
            .setIsInternal(topic.isInternal());
    if (request.includeTopicAuthorizedOperations()) {
      described.setTopicAuthorizedOperations(Operations.onTopic(broker, call, topic.name()));
    }
    for (Placement placement : topic.partitions()) {
      described
          .partitions()
          .add(
              new MetadataResponsePartition()
                  .setPartitionIndex(described.partitions().size())
                  .setErrorCode(leaderError(placement))
                  .setLeaderId(placement.leader())
                  .setLeaderEpoch(placement.leaderEpoch())
                  .setReplicaNodes(placement.replicas())
                  .setIsrNodes(placement.inSync())
                  .setOfflineReplicas(offline(placement, metadata)));
    }
    return described;
  }

  static short leaderError(Placement placement) {
    return (placement.hasLeader() ? Errors.NONE : Errors.LEADER_NOT_AVAILABLE).code();
  }

  static List<Integer> offline(Placement placement, Metadata metadata) {
    return placement.replicas().stream().filter(node -> !metadata.isUp(node)).toList();
  }
}
