package dev.millrace.kafka.admin;

import dev.millrace.broker.Broker;
import dev.millrace.broker.rpc.Retries;
import dev.millrace.config.HostPort;
import dev.millrace.kafka.protocol.AdvertisedEndpoints;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.AuthorizedOperations;
import dev.millrace.kafka.protocol.FatalRequestException;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.kafka.protocol.ResponseParts;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.NodeRegistration;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Topic;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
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

/** Metadata. A topic that the request auto-creates is in the response already. */
record MetadataApi(Broker broker) implements ApiTable.Handler<MetadataRequestData> {
  private static final int FIRST_WITH_LOOKUP_BY_ID = 12;

  @Override
  public Future<MetadataResponseData> handle(RequestContext context, MetadataRequestData request) {
    return Retries.retry(broker.loop(), () -> nodes(context, request))
        .recover(
            failure ->
                Future.failedFuture(
                    Retries.isRetriable(failure)
                        ? new FatalRequestException("no node is serving yet")
                        : failure))
        .compose(response -> withTopics(context, request, response));
  }

  private Future<MetadataResponseData> withTopics(
      RequestContext context, MetadataRequestData request, MetadataResponseData response) {
    Metadata metadata = broker.topics().metadata(context.principal());
    List<MetadataResponseTopic> topics = new ArrayList<>();
    var parts = new ResponseParts();
    if (request.topics() == null || (context.version() == 0 && request.topics().isEmpty())) {
      metadata.topics().forEach(topic -> topics.add(describe(context, topic, request)));
    } else {
      for (MetadataRequestTopic requested : new LinkedHashSet<>(request.topics())) {
        int position = topics.size();
        topics.add(new MetadataResponseTopic());
        parts.add(
            () -> find(context, requested, request.allowAutoTopicCreation()),
            found ->
                topics.set(
                    position,
                    found.succeeded()
                        ? describe(context, found.result(), request)
                        : missing(context, request, requested, found.cause())));
      }
    }
    return parts.whenComplete(response).andThen(unused -> response.topics().addAll(topics));
  }

  /**
   * Fails while every node is fenced, as when all are starting. librdkafka forgets the brokers that
   * a response leaves out, and with none left it never asks again.
   */
  private Future<MetadataResponseData> nodes(RequestContext context, MetadataRequestData request) {
    Metadata metadata = broker.topics().metadata(context.principal());
    var endpoints = new AdvertisedEndpoints(context.client(), broker.node(), metadata);
    var response =
        new MetadataResponseData().setClusterId(MetadataLookups.clusterId(broker, context));
    for (NodeRegistration registration : metadata.registrations()) {
      HostPort address = endpoints.of(registration.id());
      if (address != null && !registration.fenced()) {
        response
            .brokers()
            .add(
                new MetadataResponseBroker()
                    .setNodeId(registration.id())
                    .setHost(address.host())
                    .setPort(address.port())
                    .setRack(registration.node().rack()));
      }
    }
    if (response.brokers().isEmpty()) {
      return Future.failedFuture(
          new BrokerException(ErrorCode.NOT_CONTROLLER, "No node is serving"));
    }
    // Any node forwards admin requests to the controller.
    response.setControllerId(
        response.brokers().find(broker.node()) != null
            ? broker.node()
            : response.brokers().iterator().next().nodeId());
    if (request.includeClusterAuthorizedOperations()) {
      response.setClusterAuthorizedOperations(AuthorizedOperations.onCluster(broker, context));
    }
    return Future.succeededFuture(response);
  }

  private Future<Topic> find(
      RequestContext context, MetadataRequestTopic requested, boolean mayCreate) {
    if (!isById(requested)) {
      return broker.topics().find(context.principal(), requested.name(), mayCreate);
    }
    if (context.version() < FIRST_WITH_LOOKUP_BY_ID) {
      throw new BrokerException(
          ErrorCode.INVALID_REQUEST,
          "Metadata needs topic names before version " + FIRST_WITH_LOOKUP_BY_ID);
    }
    Metadata metadata = broker.topics().metadata(context.principal());
    return Future.succeededFuture(metadata.require(KafkaTypes.fromKafka(requested.topicId())));
  }

  private static boolean isById(MetadataRequestTopic requested) {
    return requested.name() == null || !requested.topicId().equals(Uuid.ZERO_UUID);
  }

  private MetadataResponseTopic missing(
      RequestContext context,
      MetadataRequestData request,
      MetadataRequestTopic requested,
      Throwable failure) {
    short code = KafkaTypes.code(failure);
    var missing = new MetadataResponseTopic();
    if (request.includeTopicAuthorizedOperations() && !isById(requested)) {
      missing.setTopicAuthorizedOperations(
          AuthorizedOperations.onTopic(broker, context, requested.name()));
    }
    String noName = context.version() < FIRST_WITH_LOOKUP_BY_ID ? "" : null;
    return missing
        .setName(isById(requested) ? noName : requested.name())
        .setTopicId(requested.topicId())
        // Creating the topic failed for the moment, and this is the error that clients retry.
        .setErrorCode(
            code == ErrorCode.KAFKA_STORAGE_ERROR.number()
                    || code == ErrorCode.REQUEST_TIMED_OUT.number()
                ? ErrorCode.LEADER_NOT_AVAILABLE.number()
                : code);
  }

  private MetadataResponseTopic describe(
      RequestContext context, Topic topic, MetadataRequestData request) {
    Metadata metadata = broker.topics().metadata(context.principal());
    var described =
        new MetadataResponseTopic()
            .setName(topic.name())
            .setTopicId(KafkaTypes.toKafka(topic.id()))
            .setIsInternal(topic.isInternal());
    if (request.includeTopicAuthorizedOperations()) {
      described.setTopicAuthorizedOperations(
          AuthorizedOperations.onTopic(broker, context, topic.name()));
    }
    for (PartitionState partitionState : topic.partitions()) {
      described
          .partitions()
          .add(
              new MetadataResponsePartition()
                  .setPartitionIndex(described.partitions().size())
                  .setErrorCode(leaderError(partitionState))
                  .setLeaderId(partitionState.leader())
                  .setLeaderEpoch(partitionState.leaderEpoch())
                  .setReplicaNodes(partitionState.replicas())
                  .setIsrNodes(partitionState.isr())
                  .setOfflineReplicas(MetadataLookups.offlineReplicas(partitionState, metadata)));
    }
    return described;
  }

  private static short leaderError(PartitionState partitionState) {
    return partitionState.hasLeader()
        ? KafkaTypes.NO_ERROR
        : ErrorCode.LEADER_NOT_AVAILABLE.number();
  }
}
