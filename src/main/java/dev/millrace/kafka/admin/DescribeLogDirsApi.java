package dev.millrace.kafka.admin;

import dev.millrace.broker.Broker;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.kafka.protocol.ResponseParts;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.access.Operation;
import io.vertx.core.Future;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.kafka.common.message.DescribeLogDirsRequestData;
import org.apache.kafka.common.message.DescribeLogDirsResponseData;
import org.apache.kafka.common.message.DescribeLogDirsResponseData.DescribeLogDirsPartition;
import org.apache.kafka.common.message.DescribeLogDirsResponseData.DescribeLogDirsResult;
import org.apache.kafka.common.message.DescribeLogDirsResponseData.DescribeLogDirsTopic;

/** DescribeLogDirs. A node has one log directory: its data folder. */
record DescribeLogDirsApi(Broker broker) implements ApiTable.Handler<DescribeLogDirsRequestData> {
  @Override
  public Future<DescribeLogDirsResponseData> handle(
      RequestContext context, DescribeLogDirsRequestData request) {
    return broker
        .nodes()
        .withMetadata(
            context.principal(),
            Operation.DESCRIBE,
            metadata -> describe(context, request, metadata))
        .otherwise(
            failure -> new DescribeLogDirsResponseData().setErrorCode(KafkaTypes.code(failure)));
  }

  private Future<DescribeLogDirsResponseData> describe(
      RequestContext context, DescribeLogDirsRequestData request, Metadata metadata) {
    var logDir = new DescribeLogDirsResult().setLogDir("");
    var parts = new ResponseParts();
    parts.add(
        () -> broker.reads().diskUsage(context.principal()),
        usage -> {
          logDir.setErrorCode(KafkaTypes.code(usage.cause()));
          if (usage.succeeded()) {
            logDir.setLogDir(usage.result().folder());
            logDir
                .setTotalBytes(usage.result().totalBytes())
                .setUsableBytes(usage.result().usableBytes());
          }
        });
    for (Topic topic : metadata.topics()) {
      List<Integer> partitions =
          requestedPartitions(topic, request).stream()
              .filter(index -> topic.partitions().get(index).replicas().contains(broker.node()))
              .toList();
      if (!partitions.isEmpty()) {
        logDir.topics().add(describeTopic(context, topic, partitions, parts));
      }
    }
    return parts.whenComplete(new DescribeLogDirsResponseData().setResults(List.of(logDir)));
  }

  private static List<Integer> requestedPartitions(
      Topic topic, DescribeLogDirsRequestData request) {
    if (request.topics() == null) {
      return IntStream.range(0, topic.partitions().size()).boxed().toList();
    }
    var requested = request.topics().find(topic.name());
    return requested == null
        ? List.of()
        : requested.partitions().stream().distinct().filter(topic::has).toList();
  }

  private DescribeLogDirsTopic describeTopic(
      RequestContext context, Topic topic, List<Integer> partitions, ResponseParts parts) {
    var result = new DescribeLogDirsTopic().setName(topic.name());
    for (int index : partitions) {
      var partition = new DescribeLogDirsPartition().setPartitionIndex(index);
      result.partitions().add(partition);
      parts.add(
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
