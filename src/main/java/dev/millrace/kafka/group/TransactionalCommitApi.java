package dev.millrace.kafka.group;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.group.api.Claim;
import dev.millrace.group.api.CommittedOffset;
import dev.millrace.group.api.GroupRequest.Rejection;
import dev.millrace.group.api.TransactionalOffsets.Stage;
import dev.millrace.kafka.group.OffsetChangeApis.Slot;
import dev.millrace.kafka.net.Call;
import dev.millrace.kafka.net.KafkaTypes;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.Topic;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Refusal;
import dev.millrace.transaction.api.ProducerEpoch;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.message.TxnOffsetCommitRequestData;
import org.apache.kafka.common.message.TxnOffsetCommitResponseData;
import org.apache.kafka.common.message.TxnOffsetCommitResponseData.TxnOffsetCommitResponsePartition;
import org.apache.kafka.common.message.TxnOffsetCommitResponseData.TxnOffsetCommitResponseTopic;

/** TxnOffsetCommit. */
record TransactionalCommitApi(Gateway gateway) {
  private static final int WITH_ABORTABLE = 4;
  private static final int THAT_ADDS_THE_GROUP = 5;
  private static final int WITH_TOPIC_IDS = 6;

  Future<TxnOffsetCommitResponseData> commit(Call call, TxnOffsetCommitRequestData request) {
    Metadata metadata = gateway.readable(call);
    boolean byId = call.version() >= WITH_TOPIC_IDS;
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
        } catch (Refusal unknown) {
          result.setErrorCode(KafkaTypes.code(unknown));
        }
      }
    }
    if (offsets.isEmpty()) {
      return Future.succeededFuture(response);
    }
    return stage(call, request, offsets)
        .onSuccess(rejections -> OffsetChangeApis.fillIn(slots, rejections))
        .map(response)
        .otherwise(
            failure -> {
              short code = KafkaTypes.code(codeFor(call.version(), Refusal.of(failure).code()));
              slots.forEach(slot -> slot.setCode().accept(code));
              return response;
            });
  }

  private Future<List<Rejection>> stage(
      Call call, TxnOffsetCommitRequestData request, List<CommittedOffset> offsets) {
    int epoch = request.generationIdOrMemberEpoch();
    boolean isMember =
        epoch >= 0 || !request.memberId().isEmpty() || request.groupInstanceId() != null;
    Claim claim =
        isMember ? gateway.claim(call, request.memberId(), request.groupInstanceId(), epoch) : null;
    var producer = new ProducerEpoch(request.producerId(), request.producerEpoch());
    boolean adds = call.version() >= THAT_ADDS_THE_GROUP;
    return gateway
        .broker()
        .transactions()
        .vouchForOffsets(
            call.principal(), request.transactionalId(), producer, request.groupId(), adds)
        .recover(TransactionalCommitApi::asFromGroupCoordinator)
        .map(voucher -> new Stage(request.groupId(), claim, null, producer.id(), voucher, offsets))
        .compose(stage -> gateway.askAsMember(call, stage));
  }

  /** The client should try again here, and not look for its group elsewhere. */
  private static Future<Long> asFromGroupCoordinator(Throwable failure) {
    Refusal why = Refusal.of(failure);
    return Future.failedFuture(
        why.code().passes()
            ? new Refusal(ErrorCode.COORDINATOR_LOAD_IN_PROGRESS, why.getMessage())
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
