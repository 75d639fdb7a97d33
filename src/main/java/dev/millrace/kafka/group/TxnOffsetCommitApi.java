package dev.millrace.kafka.group;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.group.api.CommittedOffset;
import dev.millrace.group.api.GroupRequest.PartitionError;
import dev.millrace.group.api.MemberClaim;
import dev.millrace.group.api.TxnOffsetRequest.CommitTxnOffsets;
import dev.millrace.kafka.group.OffsetChangeApis.Slot;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.Topic;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.transaction.api.ProducerIdAndEpoch;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.message.TxnOffsetCommitRequestData;
import org.apache.kafka.common.message.TxnOffsetCommitResponseData;
import org.apache.kafka.common.message.TxnOffsetCommitResponseData.TxnOffsetCommitResponsePartition;
import org.apache.kafka.common.message.TxnOffsetCommitResponseData.TxnOffsetCommitResponseTopic;

/** TxnOffsetCommit. */
record TxnOffsetCommitApi(CoordinatorClient coordinator) {
  private static final int WITH_ABORTABLE = 4;
  private static final int THAT_ADDS_THE_GROUP = 5;
  private static final int WITH_TOPIC_IDS = 6;

  Future<TxnOffsetCommitResponseData> commit(
      RequestContext context, TxnOffsetCommitRequestData request) {
    Metadata metadata = coordinator.readableMetadata(context);
    boolean byId = context.version() >= WITH_TOPIC_IDS;
    var response = new TxnOffsetCommitResponseData();
    List<CommittedOffset> offsets = new ArrayList<>();
    List<Slot> slots = new ArrayList<>();
    for (var asked : request.topics()) {
      var results =
          new TxnOffsetCommitResponseTopic().setName(asked.name()).setTopicId(asked.topicId());
      response.topics().add(results);
      for (var each : asked.partitions()) {
        var result =
            new TxnOffsetCommitResponsePartition().setPartitionIndex(each.partitionIndex());
        results.partitions().add(result);
        try {
          Topic topic =
              byId
                  ? metadata.require(KafkaTypes.fromKafka(asked.topicId()))
                  : metadata.require(asked.name());
          PartitionId partition = topic.partition(each.partitionIndex());
          slots.add(new Slot(partition, result::setErrorCode));
          String note = requireNonNullElse(each.committedMetadata(), "");
          offsets.add(
              new CommittedOffset(
                  partition, each.committedOffset(), each.committedLeaderEpoch(), note));
        } catch (BrokerException unknown) {
          result.setErrorCode(KafkaTypes.code(unknown));
        }
      }
    }
    if (offsets.isEmpty()) {
      return Future.succeededFuture(response);
    }
    return stage(context, request, offsets)
        .onSuccess(rejections -> OffsetChangeApis.fillIn(slots, rejections))
        .map(response)
        .otherwise(
            failure -> {
              short code =
                  KafkaTypes.code(codeFor(context.version(), BrokerException.of(failure).code()));
              slots.forEach(slot -> slot.setCode().accept(code));
              return response;
            });
  }

  private Future<List<PartitionError>> stage(
      RequestContext context, TxnOffsetCommitRequestData request, List<CommittedOffset> offsets) {
    int epoch = request.generationIdOrMemberEpoch();
    boolean isMember =
        epoch >= 0 || !request.memberId().isEmpty() || request.groupInstanceId() != null;
    MemberClaim claim =
        isMember
            ? coordinator.claim(context, request.memberId(), request.groupInstanceId(), epoch)
            : null;
    var producer = new ProducerIdAndEpoch(request.producerId(), request.producerEpoch());
    boolean adds = context.version() >= THAT_ADDS_THE_GROUP;
    return coordinator
        .broker()
        .transactions()
        .verifyOffsets(
            context.principal(), request.transactionalId(), producer, request.groupId(), adds)
        .recover(TxnOffsetCommitApi::asFromGroupCoordinator)
        .map(
            verification ->
                new CommitTxnOffsets(
                    request.groupId(), claim, null, producer.id(), verification, offsets))
        .compose(stage -> coordinator.sendAsMember(context, stage));
  }

  /**
   * The transaction coordinator's retriable errors must not make the client look for its group
   * elsewhere.
   */
  private static Future<Long> asFromGroupCoordinator(Throwable failure) {
    BrokerException why = BrokerException.of(failure);
    return Future.failedFuture(
        why.code().isRetriable()
            ? new BrokerException(ErrorCode.COORDINATOR_LOAD_IN_PROGRESS, why.getMessage())
            : why);
  }

  private static ErrorCode codeFor(short version, ErrorCode code) {
    return switch (code) {
      case PRODUCER_FENCED -> ErrorCode.INVALID_PRODUCER_EPOCH;
      case TRANSACTION_ABORTABLE -> version < WITH_ABORTABLE ? ErrorCode.INVALID_TXN_STATE : code;
      case GROUP_ID_NOT_FOUND, STALE_MEMBER_EPOCH ->
          version < WITH_TOPIC_IDS ? ErrorCode.ILLEGAL_GENERATION : code;
      default -> code;
    };
  }
}
