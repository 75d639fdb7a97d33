package dev.millrace.kafka.group;

import dev.millrace.group.api.GroupRequest.DeleteOffsets;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.Topic;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.message.OffsetDeleteRequestData;
import org.apache.kafka.common.message.OffsetDeleteResponseData;
import org.apache.kafka.common.message.OffsetDeleteResponseData.OffsetDeleteResponsePartition;
import org.apache.kafka.common.message.OffsetDeleteResponseData.OffsetDeleteResponseTopic;

/** OffsetDelete. */
record OffsetDeleteApi(LocalCoordinator coordinator)
    implements ApiTable.Handler<OffsetDeleteRequestData> {
  @Override
  public Future<OffsetDeleteResponseData> handle(
      RequestContext context, OffsetDeleteRequestData request) {
    Metadata metadata = coordinator.readableMetadata(context);
    var response = new OffsetDeleteResponseData();
    List<PartitionResult> results = new ArrayList<>();
    for (var requested : request.topics()) {
      Topic topic = metadata.find(requested.name());
      var topicResult = new OffsetDeleteResponseTopic().setName(requested.name());
      response.topics().add(topicResult);
      for (var each : requested.partitions()) {
        var result = new OffsetDeleteResponsePartition().setPartitionIndex(each.partitionIndex());
        topicResult.partitions().add(result);
        if (topic == null) {
          result.setErrorCode(
              LocalCoordinator.missingTopicCode(
                  metadata.refuses(requested.name()), ErrorCode.UNKNOWN_TOPIC_OR_PARTITION));
        } else {
          results.add(
              new PartitionResult(
                  new PartitionId(topic.id(), each.partitionIndex()), result::setErrorCode));
        }
      }
    }
    return coordinator
        .send(
            context,
            new DeleteOffsets(
                request.groupId(), results.stream().map(PartitionResult::partition).toList()))
        .onSuccess(errors -> PartitionResult.setErrors(results, errors))
        .map(response)
        .otherwise(
            failure -> new OffsetDeleteResponseData().setErrorCode(KafkaTypes.code(failure)));
  }
}
