package dev.millrace.kafka.admin;

import dev.millrace.broker.Broker;
import dev.millrace.config.HostPort;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.NodeRegistration;
import dev.millrace.metadata.store.QuorumStatus;
import dev.millrace.model.ErrorCode;
import io.vertx.core.Future;
import java.util.List;
import org.apache.kafka.common.message.DescribeQuorumRequestData;
import org.apache.kafka.common.message.DescribeQuorumResponseData;
import org.apache.kafka.common.message.DescribeQuorumResponseData.Listener;
import org.apache.kafka.common.message.DescribeQuorumResponseData.Node;
import org.apache.kafka.common.message.DescribeQuorumResponseData.PartitionData;
import org.apache.kafka.common.message.DescribeQuorumResponseData.ReplicaState;
import org.apache.kafka.common.message.DescribeQuorumResponseData.TopicData;

/** DescribeQuorum, which shows the metadata log under the name that it has in Kafka. */
record DescribeQuorumApi(Broker broker) implements ApiTable.Handler<DescribeQuorumRequestData> {
  private static final String METADATA_TOPIC = "__cluster_metadata";
  private static final int FIRST_WITH_NODES = 2;

  @Override
  public Future<DescribeQuorumResponseData> handle(
      RequestContext context, DescribeQuorumRequestData request) {
    return broker
        .nodes()
        .quorum(context.principal())
        .map(status -> isForMetadata(request) ? describe(context, status) : unknown(request))
        .otherwise(
            failure ->
                new DescribeQuorumResponseData()
                    .setErrorCode(KafkaTypes.code(failure))
                    .setErrorMessage(KafkaTypes.message(failure)));
  }

  private static boolean isForMetadata(DescribeQuorumRequestData request) {
    var only =
        new DescribeQuorumRequestData.TopicData()
            .setTopicName(METADATA_TOPIC)
            .setPartitions(List.of(new DescribeQuorumRequestData.PartitionData()));
    return request.topics().equals(List.of(only));
  }

  private DescribeQuorumResponseData describe(RequestContext context, QuorumStatus status) {
    var response = new DescribeQuorumResponseData().setErrorMessage(null);
    var partition =
        new PartitionData()
            .setErrorMessage(null)
            .setLeaderId(status.leader())
            .setLeaderEpoch((int) status.epoch())
            .setHighWatermark(status.highWatermark());
    Metadata metadata = broker.topics().metadata(context.principal());
    for (QuorumStatus.Replica replica : status.replicas()) {
      var state =
          new ReplicaState()
              .setReplicaId(replica.node())
              .setLogEndOffset(replica.logEndOffset())
              .setLastFetchTimestamp(replica.lastHeardMs())
              .setLastCaughtUpTimestamp(replica.lastCaughtUpMs());
      (replica.isVoter() ? partition.currentVoters() : partition.observers()).add(state);
      if (context.version() >= FIRST_WITH_NODES) {
        state.setReplicaDirectoryId(KafkaTypes.toKafka(replica.folderId()));
        // A node that has a new folder is two replicas for a while.
        if (response.nodes().find(replica.node()) == null) {
          response.nodes().add(node(replica.node(), metadata));
        }
      }
    }
    return response.setTopics(
        List.of(new TopicData().setTopicName(METADATA_TOPIC).setPartitions(List.of(partition))));
  }

  /** Its endpoint is its cluster port, which a single node does not have. */
  private static Node node(int id, Metadata metadata) {
    var node = new Node().setNodeId(id);
    NodeRegistration registration = metadata.registration(id);
    HostPort peer = registration == null ? null : registration.node().peer();
    if (peer != null) {
      node.listeners()
          .add(new Listener().setName("CONTROLLER").setHost(peer.host()).setPort(peer.port()));
    }
    return node;
  }

  private static DescribeQuorumResponseData unknown(DescribeQuorumRequestData request) {
    var response = new DescribeQuorumResponseData();
    for (var topic : request.topics()) {
      var result = new TopicData().setTopicName(topic.topicName());
      for (var partition : topic.partitions()) {
        result
            .partitions()
            .add(
                new PartitionData()
                    .setPartitionIndex(partition.partitionIndex())
                    .setErrorCode(ErrorCode.UNKNOWN_TOPIC_OR_PARTITION.number())
                    .setErrorMessage(
                        "Ask for partition 0 of " + METADATA_TOPIC + ", and no other"));
      }
      response.topics().add(result);
    }
    return response;
  }
}
