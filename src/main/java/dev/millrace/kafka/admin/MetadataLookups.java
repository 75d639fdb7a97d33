package dev.millrace.kafka.admin;

import dev.millrace.broker.Broker;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Topic;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** What several of this package's handlers look up in the metadata. */
final class MetadataLookups {
  private MetadataLookups() {}

  static String clusterId(Broker broker, RequestContext context) {
    return KafkaTypes.toKafka(broker.topics().metadata(context.principal()).clusterId()).toString();
  }

  static List<Integer> offlineReplicas(PartitionState partitionState, Metadata metadata) {
    return partitionState.replicas().stream().filter(node -> !metadata.isUp(node)).toList();
  }

  /** The numbers of the partitions that match, by topic name. */
  static Map<String, List<Integer>> partitionsWhere(
      Metadata metadata, Predicate<PartitionState> matches) {
    Map<String, List<Integer>> found = new LinkedHashMap<>();
    for (Topic topic : metadata.topics()) {
      List<Integer> indexes =
          IntStream.range(0, topic.partitions().size())
              .filter(index -> matches.test(topic.partitions().get(index)))
              .boxed()
              .toList();
      if (!indexes.isEmpty()) {
        found.put(topic.name(), indexes);
      }
    }
    return found;
  }
}
