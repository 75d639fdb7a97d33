package dev.millrace.kafka.admin;

import dev.millrace.broker.Broker;
import dev.millrace.config.HostPort;
import dev.millrace.kafka.net.Call;
import dev.millrace.kafka.net.Endpoints;
import dev.millrace.kafka.net.KafkaTypes;
import dev.millrace.kafka.net.Outcomes;
import dev.millrace.metadata.Member;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.access.Operation;
import io.vertx.core.Future;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.EndpointType;
import org.apache.kafka.common.message.DescribeClusterRequestData;
import org.apache.kafka.common.message.DescribeClusterResponseData;
import org.apache.kafka.common.message.DescribeClusterResponseData.DescribeClusterBroker;
import org.apache.kafka.common.message.DescribeLogDirsRequestData;
import org.apache.kafka.common.message.DescribeLogDirsResponseData;
import org.apache.kafka.common.message.DescribeLogDirsResponseData.DescribeLogDirsPartition;
import org.apache.kafka.common.message.DescribeLogDirsResponseData.DescribeLogDirsResult;
import org.apache.kafka.common.message.DescribeLogDirsResponseData.DescribeLogDirsTopic;
import org.apache.kafka.common.protocol.Errors;

/** DescribeCluster and DescribeLogDirs. */
final class ClusterApis {
  private final Broker broker;

  ClusterApis(Broker broker) {
    this.broker = broker;
  }

  static String clusterId(Broker broker, Call call) {
    return KafkaTypes.toKafka(broker.topics().metadata(call.principal()).clusterId()).toString();
  }

  Future<DescribeClusterResponseData> describe(Call call, DescribeClusterRequestData request) {
    var response = new DescribeClusterResponseData();
    if (request.endpointType() != EndpointType.BROKER.id()) {
      boolean isKnown = request.endpointType() == EndpointType.CONTROLLER.id();
      Errors error = isKnown ? Errors.MISMATCHED_ENDPOINT_TYPE : Errors.UNSUPPORTED_ENDPOINT_TYPE;
      return Future.succeededFuture(
          response.setErrorCode(error.code()).setErrorMessage("This endpoint is a broker's"));
    }
    Metadata metadata = broker.topics().metadata(call.principal());
    var endpoints = new Endpoints(call.client(), broker.node(), metadata);
    // Clients route by the controller in Metadata. This one is for people, so it is the real one.
    int controller = broker.nodes().controller(call.principal()).orElse(-1);
    response.setClusterId(clusterId(broker, call)).setControllerId(controller);
    for (Member member : metadata.members()) {
      HostPort address = endpoints.of(member.id());
      if (address != null && (!member.fenced() || request.includeFencedBrokers())) {
        response
            .brokers()
            .add(
                new DescribeClusterBroker()
                    .setBrokerId(member.id())
                    .setHost(address.host())
                    .setPort(address.port())
                    .setRack(member.node().rack())
                    .setIsFenced(member.fenced()));
      }
    }
    if (request.includeClusterAuthorizedOperations()) {
      response.setClusterAuthorizedOperations(Operations.onCluster(broker, call));
    }
    return Future.succeededFuture(response);
  }

  Future<DescribeLogDirsResponseData> describeLogDirs(
      Call call, DescribeLogDirsRequestData request) {
    return broker
        .nodes()
        .with(
            call.principal(),
            Operation.DESCRIBE,
            metadata -> describeLogDirs(call, request, metadata))
        .otherwise(why -> new DescribeLogDirsResponseData().setErrorCode(KafkaTypes.code(why)));
  }

  private Future<DescribeLogDirsResponseData> describeLogDirs(
      Call call, DescribeLogDirsRequestData request, Metadata metadata) {
    var folder = new DescribeLogDirsResult().setLogDir("");
    var outcomes = new Outcomes();
    outcomes.add(
        () -> broker.reads().diskUse(call.principal()),
        use -> {
          folder.setErrorCode(KafkaTypes.code(use.cause()));
          if (use.succeeded()) {
            folder.setLogDir(use.result().folder());
            folder
                .setTotalBytes(use.result().totalBytes())
                .setUsableBytes(use.result().usableBytes());
          }
        });
    for (Topic topic : metadata.topics()) {
      List<Integer> partitions =
          wanted(topic, request).stream()
              .filter(index -> topic.partitions().get(index).replicas().contains(broker.node()))
              .toList();
      if (!partitions.isEmpty()) {
        folder.topics().add(sizes(call, topic, partitions, outcomes));
      }
    }
    return outcomes.then(new DescribeLogDirsResponseData().setResults(List.of(folder)));
  }

  private static List<Integer> wanted(Topic topic, DescribeLogDirsRequestData request) {
    if (request.topics() == null) {
      return IntStream.range(0, topic.partitions().size()).boxed().toList();
    }
    var asked = request.topics().find(topic.name());
    return asked == null
        ? List.of()
        : asked.partitions().stream().distinct().filter(topic::has).toList();
  }

  private DescribeLogDirsTopic sizes(
      Call call, Topic topic, List<Integer> partitions, Outcomes outcomes) {
    var result = new DescribeLogDirsTopic().setName(topic.name());
    for (int index : partitions) {
      var partition = new DescribeLogDirsPartition().setPartitionIndex(index);
      result.partitions().add(partition);
      outcomes.add(
          () -> broker.reads().replicaBytes(call.principal(), topic.partition(index)),
          size -> {
            if (size.succeeded()) {
              partition.setPartitionSize(size.result());
            } else {
              result.partitions().remove(partition);
            }
          });
    }
    return result;
  }
}
