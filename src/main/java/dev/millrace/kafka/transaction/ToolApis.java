package dev.millrace.kafka.transaction;

import dev.millrace.broker.Broker;
import dev.millrace.group.api.GroupRequest;
import dev.millrace.group.consumer.TopicPattern;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.kafka.protocol.ResponseParts;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.Topic;
import dev.millrace.model.PartitionId;
import dev.millrace.transaction.api.ProducerIdAndEpoch;
import dev.millrace.transaction.api.TransactionPhase;
import dev.millrace.transaction.api.TransactionSummary;
import io.vertx.core.Future;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.apache.kafka.common.message.DescribeTransactionsRequestData;
import org.apache.kafka.common.message.DescribeTransactionsResponseData;
import org.apache.kafka.common.message.DescribeTransactionsResponseData.TopicData;
import org.apache.kafka.common.message.DescribeTransactionsResponseData.TransactionState;
import org.apache.kafka.common.message.ListTransactionsRequestData;
import org.apache.kafka.common.message.ListTransactionsResponseData;
import org.apache.kafka.common.message.WriteTxnMarkersRequestData;
import org.apache.kafka.common.message.WriteTxnMarkersRequestData.WritableTxnMarker;
import org.apache.kafka.common.message.WriteTxnMarkersResponseData;
import org.apache.kafka.common.message.WriteTxnMarkersResponseData.WritableTxnMarkerPartitionResult;
import org.apache.kafka.common.message.WriteTxnMarkersResponseData.WritableTxnMarkerResult;
import org.apache.kafka.common.message.WriteTxnMarkersResponseData.WritableTxnMarkerTopicResult;

/** DescribeTransactions, ListTransactions and WriteTxnMarkers, which operators' tools call. */
record ToolApis(Broker broker) {
  /** Kafka has these states too, so filtering by them is not an error. */
  private static final Set<String> STATES_NEVER_SHOWN = Set.of("Dead", "PrepareEpochFence");

  Future<DescribeTransactionsResponseData> describe(
      RequestContext context, DescribeTransactionsRequestData request) {
    var response = new DescribeTransactionsResponseData();
    var outcomes = new ResponseParts();
    for (String id : new LinkedHashSet<>(request.transactionalIds())) {
      var result = new TransactionState().setTransactionalId(id);
      response.transactionStates().add(result);
      outcomes.add(
          () -> broker.transactions().describeLocal(context.principal(), id),
          found -> {
            result.setErrorCode(KafkaTypes.code(found.cause()));
            if (found.succeeded()) {
              fillIn(result, found.result(), broker.topics().metadata(context.principal()));
            }
          });
    }
    return outcomes.whenComplete(response);
  }

  Future<ListTransactionsResponseData> list(
      RequestContext context, ListTransactionsRequestData request) {
    long nowMs = broker.loop().nowMs();
    return broker
        .transactions()
        .listLocal(context.principal())
        .compose(all -> broker.loop().computeWorkers().run(() -> select(all, request, nowMs)))
        .otherwise(
            failure -> new ListTransactionsResponseData().setErrorCode(KafkaTypes.code(failure)));
  }

  Future<WriteTxnMarkersResponseData> writeMarkers(
      RequestContext context, WriteTxnMarkersRequestData request) {
    var response = new WriteTxnMarkersResponseData();
    var outcomes = new ResponseParts();
    for (WritableTxnMarker marker : request.markers()) {
      var markerResult = new WritableTxnMarkerResult().setProducerId(marker.producerId());
      response.markers().add(markerResult);
      for (var topic : marker.topics()) {
        var topicResult = new WritableTxnMarkerTopicResult().setName(topic.name());
        markerResult.topics().add(topicResult);
        for (int index : new LinkedHashSet<>(topic.partitionIndexes())) {
          var result = new WritableTxnMarkerPartitionResult().setPartitionIndex(index);
          topicResult.partitions().add(result);
          outcomes.add(
              () -> write(context, marker, topic.name(), index),
              written -> result.setErrorCode(KafkaTypes.codeByName(written.cause())));
        }
      }
    }
    return outcomes.whenComplete(response);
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

  private static ListTransactionsResponseData select(
      List<TransactionSummary> all, ListTransactionsRequestData request, long nowMs) {
    String pattern = request.transactionalIdPattern();
    Predicate<String> fits =
        pattern == null || pattern.isEmpty() ? id -> true : TopicPattern.compile(pattern);
    Set<String> states = new LinkedHashSet<>(request.stateFilters());
    Set<Long> producers = new HashSet<>(request.producerIdFilters());
    var response = new ListTransactionsResponseData();
    for (TransactionSummary each : all) {
      if ((states.isEmpty() || states.contains(nameOf(each.phase())))
          && (producers.isEmpty() || producers.contains(each.producer().id()))
          && (request.durationFilter() < 0 || nowMs - each.startedMs() > request.durationFilter())
          && fits.test(each.transactionalId())) {
        response
            .transactionStates()
            .add(
                new ListTransactionsResponseData.TransactionState()
                    .setTransactionalId(each.transactionalId())
                    .setProducerId(each.producer().id())
                    .setTransactionState(nameOf(each.phase())));
      }
    }
    Arrays.stream(TransactionPhase.values()).map(ToolApis::nameOf).forEach(states::remove);
    states.removeAll(STATES_NEVER_SHOWN);
    return response.setUnknownStateFilters(List.copyOf(states));
  }

  /** As in Kafka, a group shows as its partition of the groups' log. */
  private static void fillIn(TransactionState result, TransactionSummary found, Metadata metadata) {
    result
        .setTransactionState(nameOf(found.phase()))
        .setTransactionTimeoutMs(found.timeoutMs())
        .setTransactionStartTimeMs(found.startedMs())
        .setProducerId(found.producer().id())
        .setProducerEpoch(found.producer().epoch());
    Map<String, Set<Integer>> byTopic = new TreeMap<>();
    for (PartitionId partition : found.participants().partitions()) {
      Topic topic = metadata.find(partition.topicId());
      if (topic != null) {
        byTopic.computeIfAbsent(topic.name(), name -> new TreeSet<>()).add(partition.index());
      }
    }
    for (String group : found.participants().groups()) {
      byTopic
          .computeIfAbsent(Topic.GROUPS, name -> new TreeSet<>())
          .add(GroupRequest.partitionOf(group));
    }
    byTopic.forEach(
        (name, indexes) ->
            result
                .topics()
                .add(new TopicData().setTopic(name).setPartitions(List.copyOf(indexes))));
  }

  private static String nameOf(TransactionPhase phase) {
    return switch (phase) {
      case EMPTY -> "Empty";
      case ONGOING -> "Ongoing";
      case PREPARE_COMMIT -> "PrepareCommit";
      case PREPARE_ABORT -> "PrepareAbort";
      case COMPLETE_COMMIT -> "CompleteCommit";
      case COMPLETE_ABORT -> "CompleteAbort";
    };
  }
}
