package dev.millrace.kafka.transaction;

import dev.millrace.broker.Broker;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.kafka.protocol.ResponseParts;
import dev.millrace.transaction.api.ProducerIdAndEpoch;
import io.vertx.core.Future;
import java.util.LinkedHashSet;
import org.apache.kafka.common.message.WriteTxnMarkersRequestData;
import org.apache.kafka.common.message.WriteTxnMarkersRequestData.WritableTxnMarker;
import org.apache.kafka.common.message.WriteTxnMarkersResponseData;
import org.apache.kafka.common.message.WriteTxnMarkersResponseData.WritableTxnMarkerPartitionResult;
import org.apache.kafka.common.message.WriteTxnMarkersResponseData.WritableTxnMarkerResult;
import org.apache.kafka.common.message.WriteTxnMarkersResponseData.WritableTxnMarkerTopicResult;

/** WriteTxnMarkers, which only operators' tools send: nodes use their own protocol for markers. */
record WriteTxnMarkersApi(Broker broker) implements ApiTable.Handler<WriteTxnMarkersRequestData> {
  @Override
  public Future<WriteTxnMarkersResponseData> handle(
      RequestContext context, WriteTxnMarkersRequestData request) {
    var response = new WriteTxnMarkersResponseData();
    var parts = new ResponseParts();
    for (WritableTxnMarker marker : request.markers()) {
      var markerResult = new WritableTxnMarkerResult().setProducerId(marker.producerId());
      response.markers().add(markerResult);
      for (var topic : marker.topics()) {
        var topicResult = new WritableTxnMarkerTopicResult().setName(topic.name());
        markerResult.topics().add(topicResult);
        for (int index : new LinkedHashSet<>(topic.partitionIndexes())) {
          var result = new WritableTxnMarkerPartitionResult().setPartitionIndex(index);
          topicResult.partitions().add(result);
          parts.add(
              () -> write(context, marker, topic.name(), index),
              written -> result.setErrorCode(KafkaTypes.codeByName(written.cause())));
        }
      }
    }
    return parts.whenComplete(response);
  }

  private Future<Void> write(
      RequestContext context, WritableTxnMarker marker, String topic, int index) {
    return broker
        .transactions()
        .writeMarker(
            context.principal(),
            topic,
            index,
            new ProducerIdAndEpoch(marker.producerId(), marker.producerEpoch()),
            marker.transactionResult(),
            marker.coordinatorEpoch());
  }
}
