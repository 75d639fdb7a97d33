package dev.millrace.kafka.records;

import dev.millrace.broker.Broker;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.kafka.protocol.ResponseParts;
import dev.millrace.metadata.Metadata;
import io.vertx.core.Future;
import org.apache.kafka.common.message.DeleteRecordsRequestData;
import org.apache.kafka.common.message.DeleteRecordsResponseData;
import org.apache.kafka.common.message.DeleteRecordsResponseData.DeleteRecordsPartitionResult;
import org.apache.kafka.common.message.DeleteRecordsResponseData.DeleteRecordsTopicResult;
import org.apache.kafka.common.requests.DeleteRecordsRequest;

/** DeleteRecords, which advances the log start offset. */
record DeleteRecordsApi(Broker broker) implements ApiTable.Handler<DeleteRecordsRequestData> {
  @Override
  public Future<DeleteRecordsResponseData> handle(
      RequestContext context, DeleteRecordsRequestData request) {
    Metadata metadata = broker.topics().metadata(context.principal());
    var response = new DeleteRecordsResponseData();
    var parts = new ResponseParts();
    for (var topic : request.topics()) {
      var topicResult = new DeleteRecordsTopicResult().setName(topic.name());
      response.topics().add(topicResult);
      for (var requested : topic.partitions()) {
        var result =
            new DeleteRecordsPartitionResult().setPartitionIndex(requested.partitionIndex());
        topicResult.partitions().add(result);
        Long before =
            requested.offset() == DeleteRecordsRequest.HIGH_WATERMARK ? null : requested.offset();
        parts.add(
            () ->
                broker
                    .reads()
                    .deleteRecords(
                        context.principal(),
                        metadata.require(topic.name()),
                        requested.partitionIndex(),
                        before),
            start ->
                result
                    .setErrorCode(KafkaTypes.codeByName(start.cause()))
                    .setLowWatermark(start.succeeded() ? start.result() : -1));
      }
    }
    return parts.whenComplete(response);
  }
}
