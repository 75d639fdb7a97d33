package dev.millrace.cli.common;

import dev.millrace.client.MillraceException;
import dev.millrace.client.internal.common.ClientErrors;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeClusterOptions;
import org.apache.kafka.clients.admin.DescribeLogDirsOptions;
import org.apache.kafka.clients.admin.LogDirDescription;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;

/** Queries a cluster's nodes and their log directories. */
public final class NodeQueries {
  /** Short, because sizes are not worth a long wait for a node that has just hung. */
  private static final int LOG_DIRS_TIMEOUT_MS = 5000;

  private NodeQueries() {}

  /** All nodes by id, including fenced ones. */
  public static List<Node> all(Admin admin) {
    var options = new DescribeClusterOptions().includeFencedBrokers(true);
    return ClientErrors.join(admin.describeCluster(options).nodes()).stream()
        .sorted(Comparator.comparing(Node::id))
        .toList();
  }

  /** The log directory of each node that responds and that this user may describe. */
  public static Map<Integer, LogDirDescription> logDirs(Admin admin, List<Node> nodes) {
    List<Integer> up = nodes.stream().filter(node -> !node.isFenced()).map(Node::id).toList();
    Map<Integer, LogDirDescription> logDirs = new HashMap<>();
    admin
        .describeLogDirs(up, new DescribeLogDirsOptions().timeoutMs(LOG_DIRS_TIMEOUT_MS))
        .descriptions()
        .forEach(
            (node, response) -> {
              try {
                ClientErrors.join(response).values().stream()
                    .filter(each -> each.error() == null)
                    .forEach(each -> logDirs.put(node, each));
              } catch (MillraceException unknown) {
                // The node's sizes are shown as a dash.
              }
            });
    return logDirs;
  }

  /** The size in bytes of each partition's largest replica. */
  public static Map<TopicPartition, Long> partitionSizes(Admin admin) {
    Map<TopicPartition, Long> partitionSizes = new HashMap<>();
    for (LogDirDescription logDir : logDirs(admin, all(admin)).values()) {
      logDir
          .replicaInfos()
          .forEach(
              (partition, replica) -> partitionSizes.merge(partition, replica.size(), Math::max));
    }
    return partitionSizes;
  }
}
