package dev.millrace.kafka.admin;

import dev.millrace.broker.Broker;
import dev.millrace.config.HostPort;
import dev.millrace.kafka.protocol.AdvertisedEndpoints;
import dev.millrace.kafka.protocol.AuthorizedOperations;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.kafka.protocol.ResponseParts;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.NodeRegistration;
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

  static String clusterId(Broker broker, RequestContext context) {
    return KafkaTypes.toKafka(broker.topics().metadata(context.principal()).clusterId()).toString();
  }

  Future<DescribeClusterResponseData> describe(
      RequestContext context, DescribeClusterRequestData request) {
    var response = new DescribeClusterResponseData();
    if (request.endpointType() != EndpointType.BROKER.id()) {
      boolean isKnown = request.endpointType() == EndpointType.CONTROLLER.id();
      Errors error = isKnown ? Errors.MISMATCHED_ENDPOINT_TYPE : Errors.UNSUPPORTED_ENDPOINT_TYPE;
      return Future.succeededFuture(
          response.setErrorCode(error.code()).setErrorMessage("This endpoint is a broker's"));
    }
    Metadata metadata = broker.topics().metadata(context.principal());
    var endpoints = new AdvertisedEndpoints(context.client(), broker.node(), metadata);
    // Clients route by the controller in Metadata. This field is only shown, so it has the real
    // one.
    int controller = broker.nodes().controller(context.principal()).orElse(-1);
    response.setClusterId(clusterId(broker, context)).setControllerId(controller);
    for (NodeRegistration member : metadata.registrations()) {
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
      response.setClusterAuthorizedOperations(AuthorizedOperations.onCluster(broker, context));
    }
    return Future.succeededFuture(response);
  }

  Future<DescribeLogDirsResponseData> describeLogDirs(
      RequestContext context, DescribeLogDirsRequestData request) {
    return broker
        .nodes()
        .withMetadata(
            context.principal(),
            Operation.DESCRIBE,
            metadata -> describeLogDirs(context, request, metadata))
        .otherwise(why -> new DescribeLogDirsResponseData().setErrorCode(KafkaTypes.code(why)));
  }

  private Future<DescribeLogDirsResponseData> describeLogDirs(
      RequestContext context, DescribeLogDirsRequestData request, Metadata metadata) {
    var folder = new DescribeLogDirsResult().setLogDir("");
    var outcomes = new ResponseParts();
    outcomes.add(
        () -> broker.reads().diskUse(context.principal()),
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
        folder.topics().add(sizes(context, topic, partitions, outcomes));
      }
    }
    return outcomes.whenComplete(new DescribeLogDirsResponseData().setResults(List.of(folder)));
  }

  private static List<Integer> wanted(Topic topic, DescribeLogDirsRequestData request) {
    if (request.topics() == null) {
      return IntStream.range(0, topic.partitions().size()).boxed().toList();
    }
    var requested = request.topics().find(topic.name());
    return requested == null
        ? List.of()
        : requested.partitions().stream().distinct().filter(topic::has).toList();
  }

  private DescribeLogDirsTopic sizes(
      RequestContext context, Topic topic, List<Integer> partitions, ResponseParts outcomes) {
    var result = new DescribeLogDirsTopic().setName(topic.name());
    for (int index : partitions) {
      var partition = new DescribeLogDirsPartition().setPartitionIndex(index);
      result.partitions().add(partition);
      outcomes.add(
          () -> broker.reads().replicaBytes(context.principal(), topic.partition(index)),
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
