package dev.millrace.kafka.group;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.group.api.CommittedOffset;
import dev.millrace.group.api.GroupRequest.CommitOffsets;
import dev.millrace.group.api.GroupRequest.DeleteOffsets;
import dev.millrace.group.api.GroupRequest.PartitionError;
import dev.millrace.group.api.MemberClaim;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.Topic;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.OffsetCommitResponseData;
import org.apache.kafka.common.message.OffsetCommitResponseData.OffsetCommitResponsePartition;
import org.apache.kafka.common.message.OffsetCommitResponseData.OffsetCommitResponseTopic;
import org.apache.kafka.common.message.OffsetDeleteRequestData;
import org.apache.kafka.common.message.OffsetDeleteResponseData;
import org.apache.kafka.common.message.OffsetDeleteResponseData.OffsetDeleteResponsePartition;
import org.apache.kafka.common.message.OffsetDeleteResponseData.OffsetDeleteResponseTopic;
import org.apache.kafka.common.protocol.Errors;

/** OffsetCommit and OffsetDelete. */
record OffsetChangeApis(CoordinatorClient coordinator) {
  private static final int COMMIT_WITH_MEMBER_EPOCHS = 9;
  private static final int COMMIT_WITH_TOPIC_IDS = 10;

  /** One partition of a request, with the way to set its error code in the response. */
  record Slot(PartitionId partition, Consumer<Short> setCode) {}

  Future<OffsetCommitResponseData> commit(RequestContext context, OffsetCommitRequestData request) {
    Metadata metadata = coordinator.readableMetadata(context);
    boolean byId = context.version() >= COMMIT_WITH_TOPIC_IDS;
    var response = new OffsetCommitResponseData();
    List<CommittedOffset> offsets = new ArrayList<>();
    List<Slot> slots = new ArrayList<>();
    for (var asked : request.topics()) {
      Topic topic =
          byId ? metadata.find(KafkaTypes.fromKafka(asked.topicId())) : metadata.find(asked.name());
      var results =
          new OffsetCommitResponseTopic().setName(asked.name()).setTopicId(asked.topicId());
      response.topics().add(results);
      for (var each : asked.partitions()) {
        var result = new OffsetCommitResponsePartition().setPartitionIndex(each.partitionIndex());
        results.partitions().add(result);
        if (topic == null || !topic.has(each.partitionIndex())) {
          result.setErrorCode(
              CoordinatorClient.missingTopicCode(
                  byId
                      ? metadata.hides(KafkaTypes.fromKafka(asked.topicId()))
                      : metadata.hides(asked.name()),
                  topic == null && byId
                      ? Errors.UNKNOWN_TOPIC_ID
                      : Errors.UNKNOWN_TOPIC_OR_PARTITION));
          continue;
        }
        PartitionId partition = topic.partition(each.partitionIndex());
        String note = requireNonNullElse(each.committedMetadata(), "");
        offsets.add(
            new CommittedOffset(
                partition, each.committedOffset(), each.committedLeaderEpoch(), note));
        slots.add(new Slot(partition, result::setErrorCode));
      }
    }
    return offsets.isEmpty()
        ? Future.succeededFuture(response)
        : store(context, request, offsets, slots).map(response);
  }

  Future<OffsetDeleteResponseData> delete(RequestContext context, OffsetDeleteRequestData request) {
    Metadata metadata = coordinator.readableMetadata(context);
    var response = new OffsetDeleteResponseData();
    List<Slot> slots = new ArrayList<>();
    for (var asked : request.topics()) {
      Topic topic = metadata.find(asked.name());
      var results = new OffsetDeleteResponseTopic().setName(asked.name());
      response.topics().add(results);
      for (var each : asked.partitions()) {
        var result = new OffsetDeleteResponsePartition().setPartitionIndex(each.partitionIndex());
        results.partitions().add(result);
        if (topic == null) {
          result.setErrorCode(
              CoordinatorClient.missingTopicCode(
                  metadata.hides(asked.name()), Errors.UNKNOWN_TOPIC_OR_PARTITION));
        } else {
          slots.add(
              new Slot(new PartitionId(topic.id(), each.partitionIndex()), result::setErrorCode));
        }
      }
    }
    return coordinator
        .send(
            context,
            new DeleteOffsets(request.groupId(), slots.stream().map(Slot::partition).toList()))
        .onSuccess(rejections -> fillIn(slots, rejections))
        .map(response)
        .otherwise(
            failure -> new OffsetDeleteResponseData().setErrorCode(KafkaTypes.code(failure)));
  }

  private Future<?> store(
      RequestContext context,
      OffsetCommitRequestData request,
      List<CommittedOffset> offsets,
      List<Slot> slots) {
    MemberClaim claim =
        coordinator.claim(
            context,
            request.memberId(),
            request.groupInstanceId(),
            request.generationIdOrMemberEpoch());
    long retentionMs = Math.max(request.retentionTimeMs(), CommitOffsets.DEFAULT_RETENTION);
    return coordinator
        .sendAsMember(context, new CommitOffsets(request.groupId(), claim, offsets, retentionMs))
        .andThen(
            stored -> {
              if (stored.succeeded()) {
                fillIn(slots, stored.result());
              } else {
                short code = commitCode(context, stored.cause());
                slots.forEach(slot -> slot.setCode().accept(code));
              }
            })
        .otherwiseEmpty();
  }

  private static short commitCode(RequestContext context, Throwable failure) {
    ErrorCode code = BrokerException.of(failure).code();
    boolean tooNew = code == ErrorCode.GROUP_ID_NOT_FOUND || code == ErrorCode.STALE_MEMBER_EPOCH;
    return KafkaTypes.code(
        tooNew && context.version() < COMMIT_WITH_MEMBER_EPOCHS
            ? ErrorCode.ILLEGAL_GENERATION
            : code);
  }

  static void fillIn(List<Slot> slots, List<PartitionError> rejections) {
    Map<PartitionId, ErrorCode> codes = new HashMap<>();
    rejections.forEach(rejection -> codes.put(rejection.partition(), rejection.code()));
    for (Slot slot : slots) {
      ErrorCode code = codes.get(slot.partition());
      if (code != null) {
        slot.setCode().accept(KafkaTypes.code(code));
      }
    }
  }
}
