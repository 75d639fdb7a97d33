package dev.millrace.kafka.admin;

import dev.millrace.broker.Broker;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.kafka.protocol.ResponseParts;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.access.Operation;
import dev.millrace.metadata.controller.ControllerRequest.ElectLeader;
import dev.millrace.metadata.controller.ControllerRequest.ReassignPartition;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import io.vertx.core.Future;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.message.AlterPartitionReassignmentsRequestData;
import org.apache.kafka.common.message.AlterPartitionReassignmentsResponseData;
import org.apache.kafka.common.message.AlterPartitionReassignmentsResponseData.ReassignablePartitionResponse;
import org.apache.kafka.common.message.AlterPartitionReassignmentsResponseData.ReassignableTopicResponse;
import org.apache.kafka.common.message.ElectLeadersRequestData;
import org.apache.kafka.common.message.ElectLeadersResponseData;
import org.apache.kafka.common.message.ElectLeadersResponseData.PartitionResult;
import org.apache.kafka.common.message.ElectLeadersResponseData.ReplicaElectionResult;
import org.apache.kafka.common.message.ListPartitionReassignmentsRequestData;
import org.apache.kafka.common.message.ListPartitionReassignmentsResponseData;
import org.apache.kafka.common.message.ListPartitionReassignmentsResponseData.OngoingPartitionReassignment;
import org.apache.kafka.common.message.ListPartitionReassignmentsResponseData.OngoingTopicReassignment;
import org.apache.kafka.common.message.UnregisterBrokerRequestData;
import org.apache.kafka.common.message.UnregisterBrokerResponseData;
import org.apache.kafka.common.protocol.Errors;

/** ElectLeaders, the two reassignment calls, and UnregisterBroker. */
final class PlacementApis {
  private final Broker broker;

  PlacementApis(Broker broker) {
    this.broker = broker;
  }

  Future<ElectLeadersResponseData> elect(RequestContext context, ElectLeadersRequestData request) {
    return broker
        .nodes()
        .withMetadata(
            context.principal(), Operation.ALTER, metadata -> elect(context, request, metadata))
        .otherwise(why -> refused(context, request, why));
  }

  private Future<ElectLeadersResponseData> elect(
      RequestContext context, ElectLeadersRequestData request, Metadata metadata) {
    var response = new ElectLeadersResponseData();
    boolean unclean = request.electionType() == ElectionType.UNCLEAN.value;
    if (!unclean && request.electionType() != ElectionType.PREFERRED.value) {
      return Future.succeededFuture(response.setErrorCode(Errors.INVALID_REQUEST.code()));
    }
    Map<String, List<Integer>> requested = new LinkedHashMap<>();
    if (request.topicPartitions() == null) {
      requested.putAll(
          where(
              metadata,
              each -> unclean ? !each.hasLeader() : each.leader() != each.replicas().get(0)));
    } else {
      request.topicPartitions().forEach(topic -> requested.put(topic.topic(), topic.partitions()));
    }
    var outcomes = new ResponseParts();
    requested.forEach(
        (name, indexes) -> {
          var topicResult = new ReplicaElectionResult().setTopic(name);
          response.replicaElectionResults().add(topicResult);
          for (int index : indexes) {
            var result = new PartitionResult().setPartitionId(index);
            topicResult.partitionResult().add(result);
            outcomes.add(
                () ->
                    broker
                        .nodes()
                        .alterPartition(
                            context.principal(),
                            new ElectLeader(metadata.require(name).partition(index), unclean)),
                done ->
                    result
                        .setErrorCode(KafkaTypes.codeByName(done.cause()))
                        .setErrorMessage(KafkaTypes.message(done.cause())));
          }
        });
    return outcomes.whenComplete(response);
  }

  Future<AlterPartitionReassignmentsResponseData> move(
      RequestContext context, AlterPartitionReassignmentsRequestData request) {
    return broker
        .nodes()
        .withMetadata(
            context.principal(), Operation.ALTER, metadata -> move(context, request, metadata))
        .otherwise(
            why ->
                new AlterPartitionReassignmentsResponseData()
                    .setErrorCode(KafkaTypes.code(why))
                    .setErrorMessage(KafkaTypes.message(why)));
  }

  private Future<AlterPartitionReassignmentsResponseData> move(
      RequestContext context, AlterPartitionReassignmentsRequestData request, Metadata metadata) {
    var response = new AlterPartitionReassignmentsResponseData().setErrorMessage(null);
    response.setAllowReplicationFactorChange(request.allowReplicationFactorChange());
    var outcomes = new ResponseParts();
    for (var requested : request.topics()) {
      var topicResult = new ReassignableTopicResponse().setName(requested.name());
      response.responses().add(topicResult);
      for (var partition : requested.partitions()) {
        var result =
            new ReassignablePartitionResponse().setPartitionIndex(partition.partitionIndex());
        topicResult.partitions().add(result);
        outcomes.add(
            () -> {
              Topic topic = metadata.require(requested.name());
              var move =
                  new ReassignPartition(
                      topic.partition(partition.partitionIndex()), partition.replicas());
              if (!request.allowReplicationFactorChange()) {
                requireSameFactor(topic, move);
              }
              return broker.nodes().alterPartition(context.principal(), move);
            },
            done ->
                result
                    .setErrorCode(KafkaTypes.codeByName(done.cause()))
                    .setErrorMessage(KafkaTypes.message(done.cause())));
      }
    }
    return outcomes.whenComplete(response);
  }

  Future<ListPartitionReassignmentsResponseData> listMoves(
      RequestContext context, ListPartitionReassignmentsRequestData request) {
    return broker
        .nodes()
        .withMetadata(
            context.principal(), Operation.DESCRIBE, metadata -> listMoves(request, metadata))
        .otherwise(
            why ->
                new ListPartitionReassignmentsResponseData()
                    .setErrorCode(KafkaTypes.code(why))
                    .setErrorMessage(KafkaTypes.message(why)));
  }

  private Future<ListPartitionReassignmentsResponseData> listMoves(
      ListPartitionReassignmentsRequestData request, Metadata metadata) {
    var response = new ListPartitionReassignmentsResponseData().setErrorMessage(null);
    where(metadata, partitionState -> partitionState.reassignment() != null)
        .forEach(
            (name, indexes) -> {
              var topic = new OngoingTopicReassignment().setName(name);
              indexes.stream()
                  .filter(index -> isAsked(request, name, index))
                  .forEach(
                      index ->
                          topic
                              .partitions()
                              .add(
                                  describe(index, metadata.require(name).partitions().get(index))));
              if (!topic.partitions().isEmpty()) {
                response.topics().add(topic);
              }
            });
    return Future.succeededFuture(response);
  }

  Future<UnregisterBrokerResponseData> removeNode(
      RequestContext context, UnregisterBrokerRequestData request) {
    return broker
        .nodes()
        .remove(context.principal(), request.brokerId())
        .transform(
            done ->
                Future.succeededFuture(
                    new UnregisterBrokerResponseData()
                        .setErrorCode(KafkaTypes.code(done.cause()))
                        .setErrorMessage(KafkaTypes.message(done.cause()))));
  }

  /** Version 0 has no top-level error code, so each partition gets the error too. */
  private static ElectLeadersResponseData refused(
      RequestContext context, ElectLeadersRequestData request, Throwable why) {
    var response =
        new ElectLeadersResponseData()
            .setErrorCode(context.version() == 0 ? Errors.NONE.code() : KafkaTypes.code(why));
    if (request.topicPartitions() != null) {
      for (var topic : request.topicPartitions()) {
        response
            .replicaElectionResults()
            .add(
                new ReplicaElectionResult()
                    .setTopic(topic.topic())
                    .setPartitionResult(
                        topic.partitions().stream()
                            .map(
                                index ->
                                    new PartitionResult()
                                        .setPartitionId(index)
                                        .setErrorCode(KafkaTypes.code(why)))
                            .toList()));
      }
    }
    return response;
  }

  private static Map<String, List<Integer>> where(
      Metadata metadata, Predicate<PartitionState> matches) {
    Map<String, List<Integer>> found = new LinkedHashMap<>();
    for (Topic topic : metadata.topics()) {
      List<Integer> indexes =
          IntStream.range(0, topic.partitions().size())
              .filter(index -> matches.test(topic.partitions().get(index)))
              .boxed()
              .toList();
      if (!indexes.isEmpty()) {
        found.put(topic.name(), indexes);
      }
    }
    return found;
  }

  private static void requireSameFactor(Topic topic, ReassignPartition move) {
    int factor = topic.partitions().get(move.partition().index()).replicationFactor();
    if (move.replicas() != null && move.replicas().size() != factor) {
      throw new BrokerException(
          ErrorCode.INVALID_REPLICATION_FACTOR, "The partition has " + factor + " replica(s)");
    }
  }

  private static boolean isAsked(
      ListPartitionReassignmentsRequestData request, String name, int index) {
    return request.topics() == null
        || request.topics().stream()
            .anyMatch(
                topic -> topic.name().equals(name) && topic.partitionIndexes().contains(index));
  }

  private static OngoingPartitionReassignment describe(int index, PartitionState partitionState) {
    PartitionState.Reassignment move = partitionState.reassignment();
    List<Integer> all = partitionState.replicas();
    return new OngoingPartitionReassignment()
        .setPartitionIndex(index)
        .setReplicas(all)
        .setAddingReplicas(
            all.stream().filter(node -> move != null && !move.from().contains(node)).toList())
        .setRemovingReplicas(
            all.stream().filter(node -> move != null && !move.to().contains(node)).toList());
  }
}
