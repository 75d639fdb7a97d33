package dev.millrace.kafka.admin;

import dev.millrace.broker.Broker;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.AuthorizedOperations;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.metadata.ClusterHealth;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Topic;
import dev.millrace.model.ErrorCode;
import io.vertx.core.Future;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.TreeSet;
import org.apache.kafka.common.message.DescribeTopicPartitionsRequestData;
import org.apache.kafka.common.message.DescribeTopicPartitionsResponseData;
import org.apache.kafka.common.message.DescribeTopicPartitionsResponseData.Cursor;
import org.apache.kafka.common.message.DescribeTopicPartitionsResponseData.DescribeTopicPartitionsResponsePartition;
import org.apache.kafka.common.message.DescribeTopicPartitionsResponseData.DescribeTopicPartitionsResponseTopic;

/** DescribeTopicPartitions: topics in order of name, a page of partitions at a time. */
record DescribeTopicPartitionsApi(Broker broker)
    implements ApiTable.Handler<DescribeTopicPartitionsRequestData> {
  private static final int MAX_PAGE_PARTITIONS = 2000;

  @Override
  public Future<DescribeTopicPartitionsResponseData> handle(
      RequestContext context, DescribeTopicPartitionsRequestData request) {
    Metadata metadata = broker.topics().metadata(context.principal());
    NavigableSet<String> names = new TreeSet<>();
    request.topics().forEach(topic -> names.add(topic.name()));
    if (names.isEmpty()) {
      metadata.topics().forEach(topic -> names.add(topic.name()));
    }
    String firstName = request.cursor() == null ? "" : request.cursor().topicName();
    var response = new DescribeTopicPartitionsResponseData();
    if (hasBadCursor(request)) {
      names.forEach(
          name ->
              response
                  .topics()
                  .add(
                      new DescribeTopicPartitionsResponseTopic()
                          .setName(name)
                          .setErrorCode(ErrorCode.INVALID_REQUEST.number())));
      return Future.succeededFuture(response);
    }
    int remaining = Math.max(1, Math.min(request.responsePartitionLimit(), MAX_PAGE_PARTITIONS));
    for (String name : names.tailSet(firstName, true)) {
      if (remaining == 0) {
        return endAt(response, name, 0);
      }
      var result = new DescribeTopicPartitionsResponseTopic().setName(name);
      response.topics().add(result);
      Future<Topic> found = broker.topics().find(context.principal(), name, false);
      if (found.failed()) {
        result.setErrorCode(KafkaTypes.code(found.cause()));
        continue;
      }
      Topic topic = found.result();
      result.setTopicId(KafkaTypes.toKafka(topic.id())).setIsInternal(topic.isInternal());
      result.setTopicAuthorizedOperations(AuthorizedOperations.onTopic(broker, context, name));
      int index = name.equals(firstName) ? request.cursor().partitionIndex() : 0;
      for (; topic.has(index); index++, remaining--) {
        if (remaining == 0) {
          return endAt(response, name, index);
        }
        result.partitions().add(describe(index, topic.partitions().get(index), metadata));
      }
    }
    return Future.succeededFuture(response);
  }

  private static boolean hasBadCursor(DescribeTopicPartitionsRequestData request) {
    var cursor = request.cursor();
    return cursor != null
        && (cursor.partitionIndex() < 0
            || (!request.topics().isEmpty()
                && request.topics().stream()
                    .noneMatch(topic -> topic.name().equals(cursor.topicName()))));
  }

  private static Future<DescribeTopicPartitionsResponseData> endAt(
      DescribeTopicPartitionsResponseData response, String topic, int partition) {
    return Future.succeededFuture(
        response.setNextCursor(new Cursor().setTopicName(topic).setPartitionIndex(partition)));
  }

  /** Only admin clients ask this, so it can leave out silent nodes. Metadata is for routing. */
  private DescribeTopicPartitionsResponsePartition describe(
      int index, PartitionState partitionState, Metadata metadata) {
    ClusterHealth health = broker.nodes().health();
    return new DescribeTopicPartitionsResponsePartition()
        .setPartitionIndex(index)
        .setLeaderId(
            Objects.requireNonNullElse(health.leaderOf(partitionState), PartitionState.NO_LEADER))
        .setLeaderEpoch(partitionState.leaderEpoch())
        .setReplicaNodes(partitionState.replicas())
        .setIsrNodes(health.inSync(partitionState))
        .setOfflineReplicas(MetadataLookups.offlineReplicas(partitionState, metadata))
        .setEligibleLeaderReplicas(partitionState.candidates().eligible())
        .setLastKnownElr(partitionState.candidates().lastKnownEligible());
  }
}
