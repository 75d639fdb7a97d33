package dev.millrace.kafka.transaction;

import dev.millrace.broker.Broker;
import dev.millrace.group.api.GroupRequest;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.kafka.protocol.ResponseParts;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.Topic;
import dev.millrace.model.PartitionId;
import dev.millrace.transaction.api.TransactionPhase;
import dev.millrace.transaction.api.TransactionSummary;
import io.vertx.core.Future;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.apache.kafka.common.message.DescribeTransactionsRequestData;
import org.apache.kafka.common.message.DescribeTransactionsResponseData;
import org.apache.kafka.common.message.DescribeTransactionsResponseData.TopicData;
import org.apache.kafka.common.message.DescribeTransactionsResponseData.TransactionState;

/** DescribeTransactions. */
record DescribeTransactionsApi(Broker broker)
    implements ApiTable.Handler<DescribeTransactionsRequestData> {
  @Override
  public Future<DescribeTransactionsResponseData> handle(
      RequestContext context, DescribeTransactionsRequestData request) {
    var response = new DescribeTransactionsResponseData();
    var parts = new ResponseParts();
    for (String id : new LinkedHashSet<>(request.transactionalIds())) {
      var result = new TransactionState().setTransactionalId(id);
      response.transactionStates().add(result);
      parts.add(
          () -> broker.transactions().describeLocal(context.principal(), id),
          found -> {
            result.setErrorCode(KafkaTypes.code(found.cause()));
            if (found.succeeded()) {
              fillIn(result, found.result(), broker.topics().metadata(context.principal()));
            }
          });
    }
    return parts.whenComplete(response);
  }

  /** As in Kafka, a group shows as its partition of the groups' log. */
  private static void fillIn(TransactionState result, TransactionSummary found, Metadata metadata) {
    result
        .setTransactionState(stateName(found.phase()))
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

  static String stateName(TransactionPhase phase) {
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
