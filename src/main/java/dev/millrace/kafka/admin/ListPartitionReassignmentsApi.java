package dev.millrace.kafka.admin;

import dev.millrace.broker.Broker;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.access.Operation;
import io.vertx.core.Future;
import java.util.List;
import org.apache.kafka.common.message.ListPartitionReassignmentsRequestData;
import org.apache.kafka.common.message.ListPartitionReassignmentsResponseData;
import org.apache.kafka.common.message.ListPartitionReassignmentsResponseData.OngoingPartitionReassignment;
import org.apache.kafka.common.message.ListPartitionReassignmentsResponseData.OngoingTopicReassignment;

/** ListPartitionReassignments. */
record ListPartitionReassignmentsApi(Broker broker)
    implements ApiTable.Handler<ListPartitionReassignmentsRequestData> {
  @Override
  public Future<ListPartitionReassignmentsResponseData> handle(
      RequestContext context, ListPartitionReassignmentsRequestData request) {
    return broker
        .nodes()
        .withMetadata(context.principal(), Operation.DESCRIBE, metadata -> list(request, metadata))
        .otherwise(
            failure ->
                new ListPartitionReassignmentsResponseData()
                    .setErrorCode(KafkaTypes.code(failure))
                    .setErrorMessage(KafkaTypes.message(failure)));
  }

  private Future<ListPartitionReassignmentsResponseData> list(
      ListPartitionReassignmentsRequestData request, Metadata metadata) {
    var response = new ListPartitionReassignmentsResponseData().setErrorMessage(null);
    MetadataLookups.partitionsWhere(
            metadata, partitionState -> partitionState.reassignment() != null)
        .forEach(
            (name, indexes) -> {
              var topic = new OngoingTopicReassignment().setName(name);
              indexes.stream()
                  .filter(index -> isRequested(request, name, index))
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

  private static boolean isRequested(
      ListPartitionReassignmentsRequestData request, String name, int index) {
    return request.topics() == null
        || request.topics().stream()
            .anyMatch(
                topic -> topic.name().equals(name) && topic.partitionIndexes().contains(index));
  }

  private static OngoingPartitionReassignment describe(int index, PartitionState partitionState) {
    PartitionState.Reassignment reassignment = partitionState.reassignment();
    List<Integer> all = partitionState.replicas();
    return new OngoingPartitionReassignment()
        .setPartitionIndex(index)
        .setReplicas(all)
        .setAddingReplicas(
            all.stream()
                .filter(node -> reassignment != null && !reassignment.from().contains(node))
                .toList())
        .setRemovingReplicas(
            all.stream()
                .filter(node -> reassignment != null && !reassignment.to().contains(node))
                .toList());
  }
}
