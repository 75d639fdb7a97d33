package dev.millrace.kafka.admin;

import dev.millrace.broker.Broker;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.kafka.protocol.ResponseParts;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.access.Operation;
import dev.millrace.metadata.controller.ControllerRequest.AddPartitions;
import io.vertx.core.Future;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.kafka.common.message.CreatePartitionsRequestData;
import org.apache.kafka.common.message.CreatePartitionsRequestData.CreatePartitionsAssignment;
import org.apache.kafka.common.message.CreatePartitionsRequestData.CreatePartitionsTopic;
import org.apache.kafka.common.message.CreatePartitionsResponseData;
import org.apache.kafka.common.message.CreatePartitionsResponseData.CreatePartitionsTopicResult;

/** CreatePartitions. */
record CreatePartitionsApi(Broker broker) implements ApiTable.Handler<CreatePartitionsRequestData> {
  @Override
  public Future<CreatePartitionsResponseData> handle(
      RequestContext context, CreatePartitionsRequestData request) {
    Metadata metadata = broker.topics().metadata(context.principal());
    Set<String> duplicates =
        ResponseParts.duplicates(request.topics().stream().map(CreatePartitionsTopic::name));
    Set<String> seen = new HashSet<>();
    var response = new CreatePartitionsResponseData();
    var parts = new ResponseParts();
    for (CreatePartitionsTopic requested : request.topics()) {
      if (!seen.add(requested.name())) {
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
      parts.add(
          () -> {
            ResponseParts.requireUniqueTopic(duplicates.contains(requested.name()));
            broker.topics().refuseIfHidden(context.principal(), Operation.ALTER, requested.name());
            var id = metadata.require(requested.name()).id();
            var add = new AddPartitions(id, requested.count(), assignment, request.validateOnly());
            return broker.topics().change(context.principal(), add);
          },
          grown ->
              result
                  .setErrorCode(KafkaTypes.codeByName(grown.cause()))
                  .setErrorMessage(KafkaTypes.message(grown.cause())));
    }
    return parts.whenComplete(response);
  }
}
