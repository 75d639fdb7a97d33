package dev.millrace.kafka.group;

import dev.millrace.group.api.ConsumerGroupHeartbeat;
import dev.millrace.group.api.ConsumerGroupHeartbeat.HeartbeatResult;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.model.PartitionId;
import io.vertx.core.Future;
import java.util.HashSet;
import java.util.Set;
import java.util.UUID;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatResponseData;

/**
 * ConsumerGroupHeartbeat, by which a member of a consumer group joins, rebalances and leaves
 * (KIP-848).
 */
record ConsumerGroupHeartbeatApi(LocalCoordinator coordinator)
    implements ApiTable.Handler<ConsumerGroupHeartbeatRequestData> {
  @Override
  public Future<ConsumerGroupHeartbeatResponseData> handle(
      RequestContext context, ConsumerGroupHeartbeatRequestData request) {
    var heartbeat =
        new ConsumerGroupHeartbeat(
            request.groupId(),
            coordinator.claim(
                context, request.memberId(), request.instanceId(), request.memberEpoch()),
            coordinator.clientInfo(context),
            request.rackId(),
            request.rebalanceTimeoutMs() < 0 ? null : request.rebalanceTimeoutMs(),
            request.subscribedTopicNames(),
            request.subscribedTopicRegex(),
            request.serverAssignor(),
            request.topicPartitions() == null ? null : owned(request));
    return coordinator
        .sendAsMember(context, heartbeat)
        .map(ConsumerGroupHeartbeatApi::response)
        .otherwise(
            failure ->
                new ConsumerGroupHeartbeatResponseData()
                    .setErrorCode(KafkaTypes.code(failure))
                    .setErrorMessage(KafkaTypes.message(failure)));
  }

  private static Set<PartitionId> owned(ConsumerGroupHeartbeatRequestData request) {
    Set<PartitionId> owned = new HashSet<>();
    for (var topic : request.topicPartitions()) {
      UUID topicId = KafkaTypes.fromKafka(topic.topicId());
      topic.partitions().forEach(index -> owned.add(new PartitionId(topicId, index)));
    }
    return owned;
  }

  private static ConsumerGroupHeartbeatResponseData response(HeartbeatResult result) {
    var response =
        new ConsumerGroupHeartbeatResponseData()
            .setMemberId(result.memberId())
            .setMemberEpoch(result.epoch())
            .setHeartbeatIntervalMs(result.intervalMs());
    if (result.partitions() != null) {
      var assignment = new ConsumerGroupHeartbeatResponseData.Assignment();
      LocalCoordinator.byTopic(result.partitions())
          .forEach(
              (topicId, indexes) ->
                  assignment
                      .topicPartitions()
                      .add(
                          new ConsumerGroupHeartbeatResponseData.TopicPartitions()
                              .setTopicId(KafkaTypes.toKafka(topicId))
                              .setPartitions(indexes.stream().sorted().toList())));
      response.setAssignment(assignment);
    }
    return response;
  }
}
