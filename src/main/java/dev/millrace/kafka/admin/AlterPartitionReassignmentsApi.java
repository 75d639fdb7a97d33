package dev.millrace.kafka.admin;

import dev.millrace.broker.Broker;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.kafka.protocol.ResponseParts;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.access.Operation;
import dev.millrace.metadata.controller.ControllerRequest.ReassignPartition;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import io.vertx.core.Future;
import org.apache.kafka.common.message.AlterPartitionReassignmentsRequestData;
import org.apache.kafka.common.message.AlterPartitionReassignmentsResponseData;
import org.apache.kafka.common.message.AlterPartitionReassignmentsResponseData.ReassignablePartitionResponse;
import org.apache.kafka.common.message.AlterPartitionReassignmentsResponseData.ReassignableTopicResponse;

/** AlterPartitionReassignments, which starts and cancels reassignments. */
record AlterPartitionReassignmentsApi(Broker broker)
    implements ApiTable.Handler<AlterPartitionReassignmentsRequestData> {
  @Override
  public Future<AlterPartitionReassignmentsResponseData> handle(
      RequestContext context, AlterPartitionReassignmentsRequestData request) {
    return broker
        .nodes()
        .withMetadata(
            context.principal(), Operation.ALTER, metadata -> reassign(context, request, metadata))
        .otherwise(
            failure ->
                new AlterPartitionReassignmentsResponseData()
                    .setErrorCode(KafkaTypes.code(failure))
                    .setErrorMessage(KafkaTypes.message(failure)));
  }

  private Future<AlterPartitionReassignmentsResponseData> reassign(
      RequestContext context, AlterPartitionReassignmentsRequestData request, Metadata metadata) {
    var response = new AlterPartitionReassignmentsResponseData().setErrorMessage(null);
    response.setAllowReplicationFactorChange(request.allowReplicationFactorChange());
    var parts = new ResponseParts();
    for (var requested : request.topics()) {
      var topicResult = new ReassignableTopicResponse().setName(requested.name());
      response.responses().add(topicResult);
      for (var partition : requested.partitions()) {
        var result =
            new ReassignablePartitionResponse().setPartitionIndex(partition.partitionIndex());
        topicResult.partitions().add(result);
        parts.add(
            () -> {
              Topic topic = metadata.require(requested.name());
              var reassignment =
                  new ReassignPartition(
                      topic.partition(partition.partitionIndex()), partition.replicas());
              if (!request.allowReplicationFactorChange()) {
                requireSameFactor(topic, reassignment);
              }
              return broker.nodes().electOrReassign(context.principal(), reassignment);
            },
            done ->
                result
                    .setErrorCode(KafkaTypes.codeByName(done.cause()))
                    .setErrorMessage(KafkaTypes.message(done.cause())));
      }
    }
    return parts.whenComplete(response);
  }

  private static void requireSameFactor(Topic topic, ReassignPartition reassignment) {
    int factor = topic.partitions().get(reassignment.partition().index()).replicationFactor();
    if (reassignment.replicas() != null && reassignment.replicas().size() != factor) {
      throw new BrokerException(
          ErrorCode.INVALID_REPLICATION_FACTOR, "The partition has " + factor + " replica(s)");
    }
  }
}
