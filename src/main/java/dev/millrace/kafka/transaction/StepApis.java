package dev.millrace.kafka.transaction;

import dev.millrace.broker.Broker;
import dev.millrace.broker.transaction.TransactionCoordinatorClient.Routing;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.access.Operation;
import dev.millrace.model.BrokerException;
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
import org.apache.kafka.common.message.AddOffsetsToTxnRequestData;
import org.apache.kafka.common.message.AddOffsetsToTxnResponseData;
import org.apache.kafka.common.message.AddPartitionsToTxnRequestData;
import org.apache.kafka.common.message.AddPartitionsToTxnRequestData.AddPartitionsToTxnTransaction;
import org.apache.kafka.common.message.AddPartitionsToTxnResponseData;
import org.apache.kafka.common.message.AddPartitionsToTxnResponseData.AddPartitionsToTxnPartitionResult;
import org.apache.kafka.common.message.AddPartitionsToTxnResponseData.AddPartitionsToTxnResult;
import org.apache.kafka.common.message.AddPartitionsToTxnResponseData.AddPartitionsToTxnTopicResult;
import org.apache.kafka.common.message.AddPartitionsToTxnResponseData.AddPartitionsToTxnTopicResultCollection;
import org.apache.kafka.common.message.EndTxnRequestData;
import org.apache.kafka.common.message.EndTxnResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** AddPartitionsToTxn, AddOffsetsToTxn and EndTxn. */
record StepApis(Broker broker) {
  private static final int WITH_FENCED = 2;
  private static final int ADD_WITH_BATCHES = 4;
  private static final int END_THAT_BUMPS = 5;

  Future<AddPartitionsToTxnResponseData> addPartitions(
      RequestContext context, AddPartitionsToTxnRequestData request) {
    var response = new AddPartitionsToTxnResponseData();
    if (context.version() < ADD_WITH_BATCHES) {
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

  Future<AddOffsetsToTxnResponseData> addOffsets(
      RequestContext context, AddOffsetsToTxnRequestData request) {
    var producer = new ProducerIdAndEpoch(request.producerId(), request.producerEpoch());
    var enlist =
        new AddToTxn(
            request.transactionalId(),
            producer,
            TransactionParticipants.ofGroup(request.groupId()),
            true);
    var response = new AddOffsetsToTxnResponseData();
    return broker
        .transactions()
        .addToTransaction(context.principal(), Routing.LOCAL, enlist)
        .map(response)
        .otherwise(failure -> response.setErrorCode(code(context, failure)));
  }

  Future<EndTxnResponseData> end(RequestContext context, EndTxnRequestData request) {
    var producer = new ProducerIdAndEpoch(request.producerId(), request.producerEpoch());
    boolean bumps = context.version() >= END_THAT_BUMPS;
    return broker
        .transactions()
        .end(
            context.principal(),
            Routing.LOCAL,
            request.transactionalId(),
            producer,
            request.committed(),
            bumps)
        .map(
            next ->
                new EndTxnResponseData().setProducerId(next.id()).setProducerEpoch(next.epoch()))
        .otherwise(failure -> new EndTxnResponseData().setErrorCode(code(context, failure)));
  }

  /** Adds all of the partitions or none. */
  private Future<?> add(
      RequestContext context,
      AddPartitionsToTxnTransaction asked,
      AddPartitionsToTxnTopicResultCollection results) {
    Metadata metadata = broker.topics().metadata(context.principal(), Operation.WRITE);
    Map<PartitionId, AddPartitionsToTxnPartitionResult> found = new LinkedHashMap<>();
    boolean isWhole = true;
    for (var topic : asked.topics()) {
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
          isWhole = false;
        }
      }
    }
    if (!isWhole) {
      found.values().forEach(it -> it.setPartitionErrorCode(Errors.OPERATION_NOT_ATTEMPTED.code()));
      return Future.succeededFuture();
    }
    var producer = new ProducerIdAndEpoch(asked.producerId(), asked.producerEpoch());
    var enlist =
        new AddToTxn(
            asked.transactionalId(),
            producer,
            TransactionParticipants.of(found.keySet()),
            !asked.verifyOnly());
    return broker
        .transactions()
        .addToTransaction(context.principal(), Routing.LOCAL, enlist)
        .andThen(
            outcome ->
                found.forEach(
                    (partition, it) -> it.setPartitionErrorCode(code(context, outcome, partition))))
        .otherwiseEmpty();
  }

  private static short code(
      RequestContext context, AsyncResult<AddToTxnResult> outcome, PartitionId partition) {
    return outcome.succeeded() && outcome.result().missing().partitions().contains(partition)
        ? Errors.TRANSACTION_ABORTABLE.code()
        : code(context, outcome.cause());
  }

  private static short code(RequestContext context, @Nullable Throwable failure) {
    return KafkaTypes.fencingCode(failure, context.version() >= WITH_FENCED);
  }
}
