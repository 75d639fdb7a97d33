package dev.millrace.cli.common;

import dev.millrace.client.MillraceException;
import dev.millrace.client.internal.Failures;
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

/** Asks about a cluster's nodes. */
public final class Nodes {
  /** Sizes are not worth a long wait for a node that has just frozen. */
  private static final int SIZES_MS = 5000;

  private Nodes() {}

  /** In order, those that are down included. */
  public static List<Node> all(Admin admin) {
    var options = new DescribeClusterOptions().includeFencedBrokers(true);
    return Failures.join(admin.describeCluster(options).nodes()).stream()
        .sorted(Comparator.comparing(Node::id))
        .toList();
  }

  /** The data folder of each node that answers, and lets this user know. */
  public static Map<Integer, LogDirDescription> folders(Admin admin, List<Node> nodes) {
    List<Integer> up = nodes.stream().filter(node -> !node.isFenced()).map(Node::id).toList();
    Map<Integer, LogDirDescription> folders = new HashMap<>();
    admin
        .describeLogDirs(up, new DescribeLogDirsOptions().timeoutMs(SIZES_MS))
        .descriptions()
        .forEach(
            (node, answer) -> {
              try {
                Failures.join(answer).values().stream()
                    .filter(each -> each.error() == null)
                    .forEach(each -> folders.put(node, each));
              } catch (MillraceException unknown) {
                // It shows as a dash.
              }
            });
    return folders;
  }

  /** The bytes of each partition's largest replica. */
  public static Map<TopicPartition, Long> sizes(Admin admin) {
    Map<TopicPartition, Long> sizes = new HashMap<>();
    for (LogDirDescription folder : folders(admin, all(admin)).values()) {
      folder
          .replicaInfos()
          .forEach((partition, replica) -> sizes.merge(partition, replica.size(), Math::max));
    }
    return sizes;
  }
}
