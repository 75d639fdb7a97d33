package dev.millrace.kafka.records;

import dev.millrace.broker.Broker;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.kafka.protocol.ResponseParts;
import dev.millrace.metadata.Topic;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.partition.api.PartitionRequest.ListOffset;
import dev.millrace.partition.api.PartitionRequest.OffsetForLeaderEpoch;
import dev.millrace.partition.api.PartitionRequest.OffsetKind;
import dev.millrace.partition.api.PartitionRequest.OffsetResult;
import io.vertx.core.Future;
import java.util.HashSet;
import java.util.Set;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.message.DeleteRecordsRequestData;
import org.apache.kafka.common.message.DeleteRecordsResponseData;
import org.apache.kafka.common.message.DeleteRecordsResponseData.DeleteRecordsPartitionResult;
import org.apache.kafka.common.message.DeleteRecordsResponseData.DeleteRecordsTopicResult;
import org.apache.kafka.common.message.ListOffsetsRequestData;
import org.apache.kafka.common.message.ListOffsetsRequestData.ListOffsetsPartition;
import org.apache.kafka.common.message.ListOffsetsResponseData;
import org.apache.kafka.common.message.ListOffsetsResponseData.ListOffsetsPartitionResponse;
import org.apache.kafka.common.message.ListOffsetsResponseData.ListOffsetsTopicResponse;
import org.apache.kafka.common.message.OffsetForLeaderEpochRequestData;
import org.apache.kafka.common.message.OffsetForLeaderEpochResponseData;
import org.apache.kafka.common.message.OffsetForLeaderEpochResponseData.EpochEndOffset;
import org.apache.kafka.common.message.OffsetForLeaderEpochResponseData.OffsetForLeaderTopicResult;
import org.apache.kafka.common.requests.DeleteRecordsRequest;
import org.apache.kafka.common.requests.ListOffsetsRequest;

/** ListOffsets, OffsetForLeaderEpoch and DeleteRecords. */
final class OffsetApis {
  private static final int FIRST_WITH_EPOCHS = 4;

  /** The first version of ListOffsets for each special timestamp, from -1 down to -6. */
  private static final int[] FIRST_VERSIONS = {1, 1, 7, 8, 9, 11};

  private final Broker broker;

  OffsetApis(Broker broker) {
    this.broker = broker;
  }

  Future<ListOffsetsResponseData> listOffsets(
      RequestContext context, ListOffsetsRequestData request) {
    Set<TopicPartition> repeated =
        ResponseParts.duplicates(
            request.topics().stream()
                .flatMap(
                    topic ->
                        topic.partitions().stream()
                            .map(each -> new TopicPartition(topic.name(), each.partitionIndex()))));
    boolean stableOnly = request.isolationLevel() == IsolationLevel.READ_COMMITTED.id();
    Set<TopicPartition> answered = new HashSet<>();
    var response = new ListOffsetsResponseData();
    var outcomes = new ResponseParts();
    for (var topic : request.topics()) {
      var topicResult = new ListOffsetsTopicResponse().setName(topic.name());
      response.topics().add(topicResult);
      for (var asked : topic.partitions()) {
        var partition = new TopicPartition(topic.name(), asked.partitionIndex());
        if (!answered.add(partition)) {
          continue;
        }
        var result = new ListOffsetsPartitionResponse().setPartitionIndex(asked.partitionIndex());
        topicResult.partitions().add(result);
        outcomes.add(
            () -> {
              if (repeated.contains(partition)) {
                throw new BrokerException(
                    ErrorCode.INVALID_REQUEST, "A partition is asked about twice");
              }
              return find(
                  context,
                  topic(context, topic.name()).partition(asked.partitionIndex()),
                  asked,
                  stableOnly);
            },
            found -> {
              result.setErrorCode(KafkaTypes.codeByName(found.cause()));
              if (found.result() instanceof OffsetResult.Found at) {
                result.setOffset(at.offset()).setTimestamp(at.timestamp());
                result.setLeaderEpoch(
                    context.version() >= FIRST_WITH_EPOCHS ? at.leaderEpoch() : -1);
              }
            });
      }
    }
    return outcomes.whenComplete(response);
  }

  Future<OffsetForLeaderEpochResponseData> epochEnds(
      RequestContext context, OffsetForLeaderEpochRequestData request) {
    var response = new OffsetForLeaderEpochResponseData();
    var outcomes = new ResponseParts();
    for (var topic : request.topics()) {
      var topicResult = new OffsetForLeaderTopicResult().setTopic(topic.topic());
      response.topics().add(topicResult);
      for (var asked : topic.partitions()) {
        var result = new EpochEndOffset().setPartition(asked.partition());
        topicResult.partitions().add(result);
        outcomes.add(
            () -> {
              PartitionId id = topic(context, topic.topic()).partition(asked.partition());
              var question =
                  new OffsetForLeaderEpoch(id, asked.currentLeaderEpoch(), asked.leaderEpoch());
              return broker.reads().findEpochEnd(context.principal(), question);
            },
            found -> {
              result.setErrorCode(KafkaTypes.codeByName(found.cause()));
              if (found.result() instanceof OffsetResult.Found at) {
                result.setEndOffset(at.offset()).setLeaderEpoch(at.leaderEpoch());
              }
            });
      }
    }
    return outcomes.whenComplete(response);
  }

  Future<DeleteRecordsResponseData> deleteRecords(
      RequestContext context, DeleteRecordsRequestData request) {
    var response = new DeleteRecordsResponseData();
    var outcomes = new ResponseParts();
    for (var topic : request.topics()) {
      var topicResult = new DeleteRecordsTopicResult().setName(topic.name());
      response.topics().add(topicResult);
      for (var asked : topic.partitions()) {
        var result = new DeleteRecordsPartitionResult().setPartitionIndex(asked.partitionIndex());
        topicResult.partitions().add(result);
        Long before = asked.offset() == DeleteRecordsRequest.HIGH_WATERMARK ? null : asked.offset();
        outcomes.add(
            () ->
                broker
                    .reads()
                    .deleteRecords(
                        context.principal(),
                        topic(context, topic.name()),
                        asked.partitionIndex(),
                        before),
            start ->
                result
                    .setErrorCode(KafkaTypes.codeByName(start.cause()))
                    .setLowWatermark(start.succeeded() ? start.result() : -1));
      }
    }
    return outcomes.whenComplete(response);
  }

  private Future<OffsetResult> find(
      RequestContext context, PartitionId id, ListOffsetsPartition asked, boolean stableOnly) {
    long time = asked.timestamp();
    if (time < 0
        && (time < -FIRST_VERSIONS.length || context.version() < FIRST_VERSIONS[(int) -time - 1])) {
      throw new BrokerException(
          ErrorCode.UNSUPPORTED_VERSION, "The timestamp " + time + " is not known");
    }
    OffsetKind landmark;
    if (time >= 0) {
      landmark = OffsetKind.TIMESTAMP;
    } else if (time == ListOffsetsRequest.LATEST_TIMESTAMP) {
      landmark = OffsetKind.LATEST;
    } else if (time == ListOffsetsRequest.MAX_TIMESTAMP) {
      landmark = OffsetKind.MAX_TIMESTAMP;
    } else if (time == ListOffsetsRequest.EARLIEST_TIMESTAMP
        || time == ListOffsetsRequest.EARLIEST_LOCAL_TIMESTAMP) {
      landmark = OffsetKind.EARLIEST;
    } else {
      // The rest ask about tiered storage, where nothing ever is.
      return Future.succeededFuture(new OffsetResult.NotFound());
    }
    return broker
        .reads()
        .findOffset(
            context.principal(),
            new ListOffset(id, asked.currentLeaderEpoch(), landmark, time, stableOnly));
  }

  private Topic topic(RequestContext context, String name) {
    return broker.topics().metadata(context.principal()).require(name);
  }
}
