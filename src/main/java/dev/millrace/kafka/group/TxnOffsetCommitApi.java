package dev.millrace.kafka.group;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.group.api.CommittedOffset;
import dev.millrace.group.api.GroupRequest.PartitionError;
import dev.millrace.group.api.MemberIdAndEpoch;
import dev.millrace.group.api.TxnOffsetRequest.CommitTxnOffsets;
import dev.millrace.kafka.protocol.ApiTable;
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
record TxnOffsetCommitApi(LocalCoordinator coordinator)
    implements ApiTable.Handler<TxnOffsetCommitRequestData> {
  private static final int FIRST_WITH_ABORTABLE = 4;
  private static final int FIRST_THAT_ADDS_THE_GROUP = 5;
  private static final int FIRST_WITH_TOPIC_IDS = 6;

  @Override
  public Future<TxnOffsetCommitResponseData> handle(
      RequestContext context, TxnOffsetCommitRequestData request) {
    Metadata metadata = coordinator.readableMetadata(context);
    boolean byId = context.version() >= FIRST_WITH_TOPIC_IDS;
    var response = new TxnOffsetCommitResponseData();
    List<CommittedOffset> offsets = new ArrayList<>();
    List<PartitionResult> results = new ArrayList<>();
    for (var requested : request.topics()) {
      var topicResult =
          new TxnOffsetCommitResponseTopic()
              .setName(requested.name())
              .setTopicId(requested.topicId());
      response.topics().add(topicResult);
      for (var each : requested.partitions()) {
        var result =
            new TxnOffsetCommitResponsePartition().setPartitionIndex(each.partitionIndex());
        topicResult.partitions().add(result);
        try {
          Topic topic =
              byId
                  ? metadata.require(KafkaTypes.fromKafka(requested.topicId()))
                  : metadata.require(requested.name());
          PartitionId partition = topic.partition(each.partitionIndex());
          results.add(new PartitionResult(partition, result::setErrorCode));
          String offsetMetadata = requireNonNullElse(each.committedMetadata(), "");
          offsets.add(
              new CommittedOffset(
                  partition, each.committedOffset(), each.committedLeaderEpoch(), offsetMetadata));
        } catch (BrokerException unknown) {
          result.setErrorCode(KafkaTypes.code(unknown));
        }
      }
    }
    if (offsets.isEmpty()) {
      return Future.succeededFuture(response);
    }
    return verifyAndCommit(context, request, offsets)
        .onSuccess(errors -> PartitionResult.setErrors(results, errors))
        .map(response)
        .otherwise(
            failure -> {
              short code = codeFor(context.version(), BrokerException.of(failure).code()).number();
              PartitionResult.failAll(results, code);
              return response;
            });
  }

  private Future<List<PartitionError>> verifyAndCommit(
      RequestContext context, TxnOffsetCommitRequestData request, List<CommittedOffset> offsets) {
    int epoch = request.generationIdOrMemberEpoch();
    boolean isMember =
        epoch >= 0 || !request.memberId().isEmpty() || request.groupInstanceId() != null;
    MemberIdAndEpoch claim =
        isMember
            ? coordinator.claim(context, request.memberId(), request.groupInstanceId(), epoch)
            : null;
    var producer = new ProducerIdAndEpoch(request.producerId(), request.producerEpoch());
    boolean addsGroup = context.version() >= FIRST_THAT_ADDS_THE_GROUP;
    return coordinator
        .broker()
        .transactions()
        .verifyOffsets(
            context.principal(), request.transactionalId(), producer, request.groupId(), addsGroup)
        .recover(TxnOffsetCommitApi::asFromGroupCoordinator)
        .map(
            verifiedPosition ->
                new CommitTxnOffsets(
                    request.groupId(), claim, null, producer.id(), verifiedPosition, offsets))
        .compose(commit -> coordinator.sendAsMember(context, commit));
  }

  /**
   * The transaction coordinator's retriable errors must not make the client look for its group
   * elsewhere.
   */
  private static Future<Long> asFromGroupCoordinator(Throwable failure) {
    BrokerException error = BrokerException.of(failure);
    return Future.failedFuture(
        error.code().isRetriable()
            ? new BrokerException(ErrorCode.COORDINATOR_LOAD_IN_PROGRESS, error.getMessage())
            : error);
  }

  private static ErrorCode codeFor(short version, ErrorCode code) {
    return switch (code) {
      case PRODUCER_FENCED -> ErrorCode.INVALID_PRODUCER_EPOCH;
      case TRANSACTION_ABORTABLE ->
          version < FIRST_WITH_ABORTABLE ? ErrorCode.INVALID_TXN_STATE : code;
      case GROUP_ID_NOT_FOUND, STALE_MEMBER_EPOCH ->
          version < FIRST_WITH_TOPIC_IDS ? ErrorCode.ILLEGAL_GENERATION : code;
      default -> code;
    };
  }
}
