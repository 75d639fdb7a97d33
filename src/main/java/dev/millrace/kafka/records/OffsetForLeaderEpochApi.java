package dev.millrace.kafka.records;

import dev.millrace.broker.Broker;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.kafka.protocol.ResponseParts;
import dev.millrace.metadata.Metadata;
import dev.millrace.model.PartitionId;
import dev.millrace.partition.api.PartitionRequest.OffsetForLeaderEpoch;
import dev.millrace.partition.api.PartitionRequest.OffsetResult;
import io.vertx.core.Future;
import org.apache.kafka.common.message.OffsetForLeaderEpochRequestData;
import org.apache.kafka.common.message.OffsetForLeaderEpochResponseData;
import org.apache.kafka.common.message.OffsetForLeaderEpochResponseData.EpochEndOffset;
import org.apache.kafka.common.message.OffsetForLeaderEpochResponseData.OffsetForLeaderTopicResult;

/** OffsetForLeaderEpoch, by which a consumer detects truncation. */
record OffsetForLeaderEpochApi(Broker broker)
    implements ApiTable.Handler<OffsetForLeaderEpochRequestData> {
  @Override
  public Future<OffsetForLeaderEpochResponseData> handle(
      RequestContext context, OffsetForLeaderEpochRequestData request) {
    Metadata metadata = broker.topics().metadata(context.principal());
    var response = new OffsetForLeaderEpochResponseData();
    var parts = new ResponseParts();
    for (var topic : request.topics()) {
      var topicResult = new OffsetForLeaderTopicResult().setTopic(topic.topic());
      response.topics().add(topicResult);
      for (var requested : topic.partitions()) {
        var result = new EpochEndOffset().setPartition(requested.partition());
        topicResult.partitions().add(result);
        parts.add(
            () -> {
              PartitionId id = metadata.require(topic.topic()).partition(requested.partition());
              var lookup =
                  new OffsetForLeaderEpoch(
                      id, requested.currentLeaderEpoch(), requested.leaderEpoch());
              return broker.reads().findEpochEnd(context.principal(), lookup);
            },
            found -> {
              result.setErrorCode(KafkaTypes.codeByName(found.cause()));
              if (found.result() instanceof OffsetResult.Found at) {
                result.setEndOffset(at.offset()).setLeaderEpoch(at.leaderEpoch());
              }
            });
      }
    }
    return parts.whenComplete(response);
  }
}
