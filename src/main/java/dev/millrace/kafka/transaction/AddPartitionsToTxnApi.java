package dev.millrace.kafka.transaction;

import dev.millrace.broker.Broker;
import dev.millrace.broker.transaction.TransactionCoordinatorClient.Routing;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.access.Operation;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.transaction.api.ProducerIdAndEpoch;
import dev.millrace.transaction.api.TransactionParticipants;
import dev.millrace.transaction.api.TransactionRequest.AddToTxn;
import dev.millrace.transaction.api.TransactionRequest.AddToTxnResult;
import io.vertx.core.AsyncResult;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.message.AddPartitionsToTxnRequestData;
import org.apache.kafka.common.message.AddPartitionsToTxnRequestData.AddPartitionsToTxnTransaction;
import org.apache.kafka.common.message.AddPartitionsToTxnResponseData;
import org.apache.kafka.common.message.AddPartitionsToTxnResponseData.AddPartitionsToTxnPartitionResult;
import org.apache.kafka.common.message.AddPartitionsToTxnResponseData.AddPartitionsToTxnResult;
import org.apache.kafka.common.message.AddPartitionsToTxnResponseData.AddPartitionsToTxnTopicResult;
import org.apache.kafka.common.message.AddPartitionsToTxnResponseData.AddPartitionsToTxnTopicResultCollection;
import org.jspecify.annotations.Nullable;

/** AddPartitionsToTxn. */
record AddPartitionsToTxnApi(Broker broker)
    implements ApiTable.Handler<AddPartitionsToTxnRequestData> {
  private static final int FIRST_WITH_PRODUCER_FENCED = 2;
  private static final int FIRST_WITH_BATCHES = 4;

  @Override
  public Future<AddPartitionsToTxnResponseData> handle(
      RequestContext context, AddPartitionsToTxnRequestData request) {
    var response = new AddPartitionsToTxnResponseData();
    if (context.version() < FIRST_WITH_BATCHES) {
      var only =
          new AddPartitionsToTxnTransaction()
              .setTransactionalId(request.v3AndBelowTransactionalId())
              .setProducerId(request.v3AndBelowProducerId())
              .setProducerEpoch(request.v3AndBelowProducerEpoch())
              .setTopics(request.v3AndBelowTopics());
      return add(context, only, response.resultsByTopicV3AndBelow()).map(response);
    }
    List<Future<?>> all = new ArrayList<>();
    for (var transaction : request.transactions()) {
      var result = new AddPartitionsToTxnResult().setTransactionalId(transaction.transactionalId());
      response.resultsByTransaction().add(result);
      all.add(add(context, transaction, result.topicResults()));
    }
    return Future.all(all).map(response);
  }

  /** Adds all of the partitions or none. */
  private Future<?> add(
      RequestContext context,
      AddPartitionsToTxnTransaction requested,
      AddPartitionsToTxnTopicResultCollection results) {
    Metadata metadata = broker.topics().metadata(context.principal(), Operation.WRITE);
    Map<PartitionId, AddPartitionsToTxnPartitionResult> found = new LinkedHashMap<>();
    boolean allKnown = true;
    for (var topic : requested.topics()) {
      var topicResult = results.find(topic.name());
      if (topicResult == null) {
        topicResult = new AddPartitionsToTxnTopicResult().setName(topic.name());
        results.add(topicResult);
      }
      for (int index : topic.partitions()) {
        if (topicResult.resultsByPartition().find(index) != null) {
          continue;
        }
        var result = new AddPartitionsToTxnPartitionResult().setPartitionIndex(index);
        topicResult.resultsByPartition().add(result);
        try {
          found.put(metadata.require(topic.name()).partition(index), result);
        } catch (BrokerException unknown) {
          result.setPartitionErrorCode(KafkaTypes.code(unknown));
          allKnown = false;
        }
      }
    }
    if (!allKnown) {
      found
          .values()
          .forEach(each -> each.setPartitionErrorCode(ErrorCode.OPERATION_NOT_ATTEMPTED.number()));
      return Future.succeededFuture();
    }
    var producer = new ProducerIdAndEpoch(requested.producerId(), requested.producerEpoch());
    var addToTxn =
        new AddToTxn(
            requested.transactionalId(),
            producer,
            TransactionParticipants.of(found.keySet()),
            !requested.verifyOnly());
    return broker
        .transactions()
        .addToTransaction(context.principal(), Routing.LOCAL, addToTxn)
        .andThen(
            outcome ->
                found.forEach(
                    (partition, each) ->
                        each.setPartitionErrorCode(errorCode(context, outcome, partition))))
        .otherwiseEmpty();
  }

  private static short errorCode(
      RequestContext context, AsyncResult<AddToTxnResult> outcome, PartitionId partition) {
    return outcome.succeeded() && outcome.result().missing().partitions().contains(partition)
        ? ErrorCode.TRANSACTION_ABORTABLE.number()
        : errorCode(context, outcome.cause());
  }

  private static short errorCode(RequestContext context, @Nullable Throwable failure) {
    return KafkaTypes.fencingCode(failure, context.version() >= FIRST_WITH_PRODUCER_FENCED);
  }
}
