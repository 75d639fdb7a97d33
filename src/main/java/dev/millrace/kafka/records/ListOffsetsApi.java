package dev.millrace.kafka.records;

import dev.millrace.broker.Broker;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.kafka.protocol.ResponseParts;
import dev.millrace.metadata.Metadata;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.partition.api.PartitionRequest.ListOffset;
import dev.millrace.partition.api.PartitionRequest.OffsetKind;
import dev.millrace.partition.api.PartitionRequest.OffsetResult;
import io.vertx.core.Future;
import java.util.HashSet;
import java.util.Set;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.message.ListOffsetsRequestData;
import org.apache.kafka.common.message.ListOffsetsRequestData.ListOffsetsPartition;
import org.apache.kafka.common.message.ListOffsetsResponseData;
import org.apache.kafka.common.message.ListOffsetsResponseData.ListOffsetsPartitionResponse;
import org.apache.kafka.common.message.ListOffsetsResponseData.ListOffsetsTopicResponse;
import org.apache.kafka.common.requests.ListOffsetsRequest;
import org.jspecify.annotations.Nullable;

/** ListOffsets. */
record ListOffsetsApi(Broker broker) implements ApiTable.Handler<ListOffsetsRequestData> {
  private static final int FIRST_WITH_EPOCHS = 4;
  private static final int FIRST_WITH_OFFSET_NOT_AVAILABLE = 5;

  /** The first version of ListOffsets for each special timestamp, from -1 down to -6. */
  private static final int[] FIRST_VERSIONS = {1, 1, 7, 8, 9, 11};

  @Override
  public Future<ListOffsetsResponseData> handle(
      RequestContext context, ListOffsetsRequestData request) {
    Set<TopicPartition> duplicates =
        ResponseParts.duplicates(
            request.topics().stream()
                .flatMap(
                    topic ->
                        topic.partitions().stream()
                            .map(each -> new TopicPartition(topic.name(), each.partitionIndex()))));
    boolean readCommitted = request.isolationLevel() == IsolationLevel.READ_COMMITTED.id();
    Set<TopicPartition> seen = new HashSet<>();
    Metadata metadata = broker.topics().metadata(context.principal());
    var response = new ListOffsetsResponseData();
    var parts = new ResponseParts();
    for (var topic : request.topics()) {
      var topicResult = new ListOffsetsTopicResponse().setName(topic.name());
      response.topics().add(topicResult);
      for (var requested : topic.partitions()) {
        var partition = new TopicPartition(topic.name(), requested.partitionIndex());
        if (!seen.add(partition)) {
          continue;
        }
        var result =
            new ListOffsetsPartitionResponse().setPartitionIndex(requested.partitionIndex());
        topicResult.partitions().add(result);
        parts.add(
            () -> {
              if (duplicates.contains(partition)) {
                throw new BrokerException(
                    ErrorCode.INVALID_REQUEST, "A partition is asked about twice");
              }
              return find(
                  context,
                  metadata.require(topic.name()).partition(requested.partitionIndex()),
                  requested,
                  readCommitted);
            },
            found -> {
              result.setErrorCode(errorCode(found.cause(), context.version()));
              if (found.result() instanceof OffsetResult.Found at) {
                result.setOffset(at.offset()).setTimestamp(at.timestamp());
                result.setLeaderEpoch(
                    context.version() >= FIRST_WITH_EPOCHS ? at.leaderEpoch() : -1);
              }
            });
      }
    }
    return parts.whenComplete(response);
  }

  static short errorCode(@Nullable Throwable failure, int version) {
    short code = KafkaTypes.codeByName(failure);
    return code == ErrorCode.OFFSET_NOT_AVAILABLE.number()
            && version < FIRST_WITH_OFFSET_NOT_AVAILABLE
        ? ErrorCode.LEADER_NOT_AVAILABLE.number()
        : code;
  }

  private Future<OffsetResult> find(
      RequestContext context,
      PartitionId id,
      ListOffsetsPartition requested,
      boolean readCommitted) {
    long time = requested.timestamp();
    if (time < 0
        && (time < -FIRST_VERSIONS.length || context.version() < FIRST_VERSIONS[(int) -time - 1])) {
      throw new BrokerException(
          ErrorCode.UNSUPPORTED_VERSION, "The timestamp " + time + " is not known");
    }
    OffsetKind kind;
    if (time >= 0) {
      kind = OffsetKind.TIMESTAMP;
    } else if (time == ListOffsetsRequest.LATEST_TIMESTAMP) {
      kind = OffsetKind.LATEST;
    } else if (time == ListOffsetsRequest.MAX_TIMESTAMP) {
      kind = OffsetKind.MAX_TIMESTAMP;
    } else if (time == ListOffsetsRequest.EARLIEST_TIMESTAMP
        || time == ListOffsetsRequest.EARLIEST_LOCAL_TIMESTAMP) {
      kind = OffsetKind.EARLIEST;
    } else {
      // The rest concern tiered storage, which this broker does not have.
      return Future.succeededFuture(new OffsetResult.NotFound());
    }
    return broker
        .reads()
        .findOffset(
            context.principal(),
            new ListOffset(id, requested.currentLeaderEpoch(), kind, time, readCommitted));
  }
}
