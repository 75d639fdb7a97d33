package dev.millrace.kafka.admin;

import dev.millrace.broker.Broker;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.kafka.protocol.ResponseParts;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.access.Operation;
import dev.millrace.metadata.controller.ControllerRequest.ElectLeader;
import dev.millrace.model.ErrorCode;
import io.vertx.core.Future;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.message.ElectLeadersRequestData;
import org.apache.kafka.common.message.ElectLeadersResponseData;
import org.apache.kafka.common.message.ElectLeadersResponseData.PartitionResult;
import org.apache.kafka.common.message.ElectLeadersResponseData.ReplicaElectionResult;

/** ElectLeaders: preferred and unclean elections. */
record ElectLeadersApi(Broker broker) implements ApiTable.Handler<ElectLeadersRequestData> {
  @Override
  public Future<ElectLeadersResponseData> handle(
      RequestContext context, ElectLeadersRequestData request) {
    return broker
        .nodes()
        .withMetadata(
            context.principal(), Operation.ALTER, metadata -> elect(context, request, metadata))
        .otherwise(failure -> errorResponse(context, request, failure));
  }

  private Future<ElectLeadersResponseData> elect(
      RequestContext context, ElectLeadersRequestData request, Metadata metadata) {
    var response = new ElectLeadersResponseData();
    boolean unclean = request.electionType() == ElectionType.UNCLEAN.value;
    if (!unclean && request.electionType() != ElectionType.PREFERRED.value) {
      return Future.succeededFuture(response.setErrorCode(ErrorCode.INVALID_REQUEST.number()));
    }
    Map<String, List<Integer>> requested = new LinkedHashMap<>();
    if (request.topicPartitions() == null) {
      requested.putAll(
          MetadataLookups.partitionsWhere(
              metadata,
              each -> unclean ? !each.hasLeader() : each.leader() != each.replicas().get(0)));
    } else {
      request.topicPartitions().forEach(topic -> requested.put(topic.topic(), topic.partitions()));
    }
    var parts = new ResponseParts();
    requested.forEach(
        (name, indexes) -> {
          var topicResult = new ReplicaElectionResult().setTopic(name);
          response.replicaElectionResults().add(topicResult);
          for (int index : indexes) {
            var result = new PartitionResult().setPartitionId(index);
            topicResult.partitionResult().add(result);
            parts.add(
                () ->
                    broker
                        .nodes()
                        .electOrReassign(
                            context.principal(),
                            new ElectLeader(metadata.require(name).partition(index), unclean)),
                done ->
                    result
                        .setErrorCode(KafkaTypes.codeByName(done.cause()))
                        .setErrorMessage(KafkaTypes.message(done.cause())));
          }
        });
    return parts.whenComplete(response);
  }

  /** Version 0 has no top-level error code, so each partition gets the error too. */
  private static ElectLeadersResponseData errorResponse(
      RequestContext context, ElectLeadersRequestData request, Throwable failure) {
    var response =
        new ElectLeadersResponseData()
            .setErrorCode(context.version() == 0 ? KafkaTypes.NO_ERROR : KafkaTypes.code(failure));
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
                                        .setErrorCode(KafkaTypes.code(failure)))
                            .toList()));
      }
    }
    return response;
  }
}
