package dev.millrace.kafka.group;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.group.api.CommittedOffset;
import dev.millrace.group.api.GroupRequest.CommitOffsets;
import dev.millrace.group.api.MemberIdAndEpoch;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.Topic;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.OffsetCommitResponseData;
import org.apache.kafka.common.message.OffsetCommitResponseData.OffsetCommitResponsePartition;
import org.apache.kafka.common.message.OffsetCommitResponseData.OffsetCommitResponseTopic;

/** OffsetCommit. */
record OffsetCommitApi(LocalCoordinator coordinator)
    implements ApiTable.Handler<OffsetCommitRequestData> {
  private static final int FIRST_WITH_MEMBER_EPOCHS = 9;
  private static final int FIRST_WITH_TOPIC_IDS = 10;

  @Override
  public Future<OffsetCommitResponseData> handle(
      RequestContext context, OffsetCommitRequestData request) {
    Metadata metadata = coordinator.readableMetadata(context);
    boolean byId = context.version() >= FIRST_WITH_TOPIC_IDS;
    var response = new OffsetCommitResponseData();
    List<CommittedOffset> offsets = new ArrayList<>();
    List<PartitionResult> results = new ArrayList<>();
    for (var requested : request.topics()) {
      Topic topic =
          byId
              ? metadata.find(KafkaTypes.fromKafka(requested.topicId()))
              : metadata.find(requested.name());
      var topicResult =
          new OffsetCommitResponseTopic().setName(requested.name()).setTopicId(requested.topicId());
      response.topics().add(topicResult);
      for (var each : requested.partitions()) {
        var result = new OffsetCommitResponsePartition().setPartitionIndex(each.partitionIndex());
        topicResult.partitions().add(result);
        if (topic == null || !topic.has(each.partitionIndex())) {
          result.setErrorCode(
              LocalCoordinator.missingTopicCode(
                  byId
                      ? metadata.refuses(KafkaTypes.fromKafka(requested.topicId()))
                      : metadata.refuses(requested.name()),
                  topic == null && byId
                      ? ErrorCode.UNKNOWN_TOPIC_ID
                      : ErrorCode.UNKNOWN_TOPIC_OR_PARTITION));
          continue;
        }
        PartitionId partition = topic.partition(each.partitionIndex());
        String offsetMetadata = requireNonNullElse(each.committedMetadata(), "");
        offsets.add(
            new CommittedOffset(
                partition, each.committedOffset(), each.committedLeaderEpoch(), offsetMetadata));
        results.add(new PartitionResult(partition, result::setErrorCode));
      }
    }
    return offsets.isEmpty()
        ? Future.succeededFuture(response)
        : commit(context, request, offsets, results).map(response);
  }

  private Future<?> commit(
      RequestContext context,
      OffsetCommitRequestData request,
      List<CommittedOffset> offsets,
      List<PartitionResult> results) {
    MemberIdAndEpoch claim =
        coordinator.claim(
            context,
            request.memberId(),
            request.groupInstanceId(),
            request.generationIdOrMemberEpoch());
    long retentionMs = Math.max(request.retentionTimeMs(), CommitOffsets.DEFAULT_RETENTION);
    return coordinator
        .sendAsMember(context, new CommitOffsets(request.groupId(), claim, offsets, retentionMs))
        .andThen(
            committed -> {
              if (committed.succeeded()) {
                PartitionResult.setErrors(results, committed.result());
              } else {
                PartitionResult.failAll(results, errorCode(context, committed.cause()));
              }
            })
        .otherwiseEmpty();
  }

  private static short errorCode(RequestContext context, Throwable failure) {
    ErrorCode code = BrokerException.of(failure).code();
    boolean tooNew = code == ErrorCode.GROUP_ID_NOT_FOUND || code == ErrorCode.STALE_MEMBER_EPOCH;
    return (tooNew && context.version() < FIRST_WITH_MEMBER_EPOCHS
            ? ErrorCode.ILLEGAL_GENERATION
            : code)
        .number();
  }
}
