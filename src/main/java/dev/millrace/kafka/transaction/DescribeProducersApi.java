package dev.millrace.kafka.transaction;

import dev.millrace.broker.Broker;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.kafka.protocol.ResponseParts;
import dev.millrace.metadata.Metadata;
import dev.millrace.partition.api.PartitionRequest.ActiveProducer;
import io.vertx.core.Future;
import org.apache.kafka.common.message.DescribeProducersRequestData;
import org.apache.kafka.common.message.DescribeProducersResponseData;
import org.apache.kafka.common.message.DescribeProducersResponseData.PartitionResponse;
import org.apache.kafka.common.message.DescribeProducersResponseData.ProducerState;
import org.apache.kafka.common.message.DescribeProducersResponseData.TopicResponse;

/** DescribeProducers. */
record DescribeProducersApi(Broker broker)
    implements ApiTable.Handler<DescribeProducersRequestData> {
  @Override
  public Future<DescribeProducersResponseData> handle(
      RequestContext context, DescribeProducersRequestData request) {
    Metadata metadata = broker.topics().metadata(context.principal());
    var response = new DescribeProducersResponseData();
    var parts = new ResponseParts();
    for (var topic : request.topics()) {
      var topicResult = new TopicResponse().setName(topic.name());
      response.topics().add(topicResult);
      for (int index : topic.partitionIndexes().stream().distinct().toList()) {
        var result = new PartitionResponse().setPartitionIndex(index);
        topicResult.partitions().add(result);
        parts.add(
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
                    found.result().stream().map(DescribeProducersApi::state).toList());
              }
            });
      }
    }
    return parts.whenComplete(response);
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
