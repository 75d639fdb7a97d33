package dev.millrace.kafka.transaction;

import dev.millrace.broker.Broker;
import dev.millrace.broker.Transactions.Reach;
import dev.millrace.kafka.net.Call;
import dev.millrace.kafka.net.KafkaTypes;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.access.Operation;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Refusal;
import dev.millrace.transaction.api.Parts;
import dev.millrace.transaction.api.ProducerEpoch;
import dev.millrace.transaction.api.TransactionRequest.Enlist;
import dev.millrace.transaction.api.TransactionRequest.Enlisted;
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
      Call call, AddPartitionsToTxnRequestData request) {
    var response = new AddPartitionsToTxnResponseData();
    if (call.version() < ADD_WITH_BATCHES) {
      var only =
          new AddPartitionsToTxnTransaction()
              .setTransactionalId(request.v3AndBelowTransactionalId())
              .setProducerId(request.v3AndBelowProducerId())
              .setProducerEpoch(request.v3AndBelowProducerEpoch())
              .setTopics(request.v3AndBelowTopics());
      return add(call, only, response.resultsByTopicV3AndBelow()).map(response);
    }
    List<Future<?>> all = new ArrayList<>();
    for (var transaction : request.transactions()) {
      var result = new AddPartitionsToTxnResult().setTransactionalId(transaction.transactionalId());
      response.resultsByTransaction().add(result);
      all.add(add(call, transaction, result.topicResults()));
    }
    return Future.all(all).map(response);
  }

  Future<AddOffsetsToTxnResponseData> addOffsets(Call call, AddOffsetsToTxnRequestData request) {
    var producer = new ProducerEpoch(request.producerId(), request.producerEpoch());
    var enlist =
        new Enlist(request.transactionalId(), producer, Parts.ofGroup(request.groupId()), true);
    var response = new AddOffsetsToTxnResponseData();
    return broker
        .transactions()
        .enlist(call.principal(), Reach.HERE, enlist)
        .map(response)
        .otherwise(failure -> response.setErrorCode(code(call, failure)));
  }

  Future<EndTxnResponseData> end(Call call, EndTxnRequestData request) {
    var producer = new ProducerEpoch(request.producerId(), request.producerEpoch());
    boolean bumps = call.version() >= END_THAT_BUMPS;
    return broker
        .transactions()
        .end(
            call.principal(),
            Reach.HERE,
            request.transactionalId(),
            producer,
            request.committed(),
            bumps)
        .map(
            next ->
                new EndTxnResponseData().setProducerId(next.id()).setProducerEpoch(next.epoch()))
        .otherwise(failure -> new EndTxnResponseData().setErrorCode(code(call, failure)));
  }

  /** Adds all of the partitions or none. */
  private Future<?> add(
      Call call,
      AddPartitionsToTxnTransaction asked,
      AddPartitionsToTxnTopicResultCollection results) {
    Metadata metadata = broker.topics().metadata(call.principal(), Operation.WRITE);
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
        } catch (Refusal unknown) {
          result.setPartitionErrorCode(KafkaTypes.code(unknown));
          isWhole = false;
        }
      }
    }
    if (!isWhole) {
      found.values().forEach(it -> it.setPartitionErrorCode(Errors.OPERATION_NOT_ATTEMPTED.code()));
      return Future.succeededFuture();
    }
    var producer = new ProducerEpoch(asked.producerId(), asked.producerEpoch());
    var enlist =
        new Enlist(
            asked.transactionalId(), producer, Parts.of(found.keySet()), !asked.verifyOnly());
    return broker
        .transactions()
        .enlist(call.principal(), Reach.HERE, enlist)
        .andThen(
            outcome ->
                found.forEach(
                    (partition, it) -> it.setPartitionErrorCode(code(call, outcome, partition))))
        .otherwiseEmpty();
  }

  private static short code(Call call, AsyncResult<Enlisted> outcome, PartitionId partition) {
    return outcome.succeeded() && outcome.result().outside().partitions().contains(partition)
        ? Errors.TRANSACTION_ABORTABLE.code()
        : code(call, outcome.cause());
  }

  private static short code(Call call, @Nullable Throwable failure) {
    return KafkaTypes.fencingCode(failure, call.version() >= WITH_FENCED);
  }
}
