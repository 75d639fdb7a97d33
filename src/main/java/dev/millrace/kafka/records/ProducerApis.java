package dev.millrace.kafka.records;

import dev.millrace.broker.Broker;
import dev.millrace.broker.transaction.TransactionCoordinatorClient.Routing;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.kafka.protocol.ResponseParts;
import dev.millrace.metadata.Metadata;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.partition.api.PartitionRequest.ActiveProducer;
import dev.millrace.transaction.api.ProducerIdAndEpoch;
import io.vertx.core.Future;
import org.apache.kafka.common.message.DescribeProducersRequestData;
import org.apache.kafka.common.message.DescribeProducersResponseData;
import org.apache.kafka.common.message.DescribeProducersResponseData.PartitionResponse;
import org.apache.kafka.common.message.DescribeProducersResponseData.ProducerState;
import org.apache.kafka.common.message.DescribeProducersResponseData.TopicResponse;
import org.apache.kafka.common.message.InitProducerIdRequestData;
import org.apache.kafka.common.message.InitProducerIdResponseData;
import org.apache.kafka.common.protocol.Errors;

/** InitProducerId and DescribeProducers. */
final class ProducerApis {
  private static final int INIT_WITH_FENCED = 4;

  private final Broker broker;

  ProducerApis(Broker broker) {
    this.broker = broker;
  }

  /** A producer without a transactional id gets a new id, even if it names its old one. */
  Future<InitProducerIdResponseData> initProducerId(
      RequestContext context, InitProducerIdRequestData request) {
    if ((request.producerId() == -1) != (request.producerEpoch() == -1)) {
      return Future.succeededFuture(noId(Errors.INVALID_REQUEST.code()));
    }
    if (request.transactionalId() != null) {
      return initTransactions(context, request);
    }
    return broker
        .producerIds()
        .next(context.principal())
        .map(id -> new InitProducerIdResponseData().setProducerId(id).setProducerEpoch((short) 0))
        // Clients retry COORDINATOR_LOAD_IN_PROGRESS, and give up on a storage error.
        .otherwise(
            why ->
                noId(
                    BrokerException.of(why).code() == ErrorCode.CLUSTER_AUTHORIZATION_FAILED
                        ? KafkaTypes.code(why)
                        : Errors.COORDINATOR_LOAD_IN_PROGRESS.code()));
  }

  Future<DescribeProducersResponseData> describe(
      RequestContext context, DescribeProducersRequestData request) {
    Metadata metadata = broker.topics().metadata(context.principal());
    var response = new DescribeProducersResponseData();
    var outcomes = new ResponseParts();
    for (var topic : request.topics()) {
      var topicResult = new TopicResponse().setName(topic.name());
      response.topics().add(topicResult);
      for (int index : topic.partitionIndexes().stream().distinct().toList()) {
        var result = new PartitionResponse().setPartitionIndex(index);
        topicResult.partitions().add(result);
        outcomes.add(
            () ->
                broker
                    .reads()
                    .producers(
                        context.principal(), metadata.require(topic.name()).partition(index)),
            found -> {
              result.setErrorCode(KafkaTypes.codeByName(found.cause()));
              result.setErrorMessage(KafkaTypes.message(found.cause()));
              if (found.succeeded()) {
                result.setActiveProducers(
                    found.result().stream().map(ProducerApis::state).toList());
              }
            });
      }
    }
    return outcomes.whenComplete(response);
  }

  private Future<InitProducerIdResponseData> initTransactions(
      RequestContext context, InitProducerIdRequestData request) {
    ProducerIdAndEpoch current =
        request.producerId() == -1
            ? null
            : new ProducerIdAndEpoch(request.producerId(), request.producerEpoch());
    return broker
        .transactions()
        .init(
            context.principal(),
            Routing.LOCAL,
            request.transactionalId(),
            request.transactionTimeoutMs(),
            current)
        .map(
            it ->
                new InitProducerIdResponseData()
                    .setProducerId(it.id())
                    .setProducerEpoch(it.epoch()))
        .otherwise(
            failure ->
                noId(KafkaTypes.fencingCode(failure, context.version() >= INIT_WITH_FENCED)));
  }

  private static InitProducerIdResponseData noId(short code) {
    return new InitProducerIdResponseData().setErrorCode(code).setProducerEpoch((short) -1);
  }

  private static ProducerState state(ActiveProducer producer) {
    return new ProducerState()
        .setProducerId(producer.id())
        .setProducerEpoch(producer.epoch())
        .setLastSequence(producer.lastSequence())
        .setLastTimestamp(producer.lastTimestamp())
        .setCoordinatorEpoch(producer.coordinatorEpoch())
        .setCurrentTxnStartOffset(producer.transactionStartOffset());
  }
}
