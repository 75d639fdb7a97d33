package dev.millrace.cli.cluster;

import dev.millrace.cli.common.AdminCommand;
import dev.millrace.cli.common.Nodes;
import dev.millrace.cli.common.Table;
import dev.millrace.client.internal.Address;
import dev.millrace.client.internal.Failures;
import dev.millrace.client.internal.TopicAdmin;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeClusterResult;
import org.apache.kafka.clients.admin.LogDirDescription;
import org.apache.kafka.clients.admin.PartitionReassignment;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.TopicPartitionInfo;
import org.jspecify.annotations.Nullable;

/** Shows the nodes, and the partitions that need an eye on them. */
abstract class Overview extends AdminCommand {
  /** One node. Its sizes are null if it did not tell them. */
  public record Member(
      int node,
      String address,
      @Nullable String rack,
      boolean up,
      int leads,
      int replicas,
      @Nullable Long bytes,
      @Nullable Long freeBytes) {}

  /** A partition with no leader, with a replica that is not in sync, or on the move. */
  public record Trouble(
      String topic,
      int partition,
      @Nullable Integer leader,
      List<Integer> replicas,
      List<Integer> behind,
      @Nullable List<Integer> movingTo) {}

  public record Status(
      String id,
      @Nullable Integer controller,
      List<Member> nodes,
      int partitions,
      long underReplicated,
      long leaderless,
      List<Trouble> behind) {}

  @Override
  protected void run(Admin admin) {
    var topics = new TopicAdmin(admin);
    List<TopicDescription> all = topics.findAll(topics.list(true));
    List<TopicPartitionInfo> partitions =
        all.stream().flatMap(topic -> topic.partitions().stream()).toList();
    List<Node> nodes = Nodes.all(admin);
    Map<Integer, LogDirDescription> folders = Nodes.folders(admin, nodes);
    List<Trouble> troubles =
        troubles(all, Failures.join(admin.listPartitionReassignments().reassignments()));
    DescribeClusterResult cluster = admin.describeCluster();
    Node controller = Failures.join(cluster.controller());
    print(
        new Status(
            Failures.join(cluster.clusterId()),
            controller == null ? null : controller.id(),
            nodes.stream().map(node -> member(node, partitions, folders.get(node.id()))).toList(),
            partitions.size(),
            troubles.stream().filter(each -> !each.behind().isEmpty()).count(),
            troubles.stream().filter(each -> each.leader() == null).count(),
            troubles));
  }

  private void print(Status status) {
    Table facts =
        Table.ofFacts()
            .row("Cluster", status.id())
            .row("Controller", status.controller() == null ? "none" : "node " + status.controller())
            .row(
                "Nodes",
                status.nodes().stream().filter(Member::up).count()
                    + " of "
                    + status.nodes().size()
                    + " up")
            .row(
                "Partitions",
                status.partitions()
                    + ", of which "
                    + status.underReplicated()
                    + " have a replica behind and "
                    + status.leaderless()
                    + " no leader");
    var nodes = new Table("NODE", "ADDRESS", "RACK", "STATE", "LEADS", "REPLICAS", "SIZE", "FREE");
    for (Member each : status.nodes()) {
      nodes.row(
          each.node(),
          each.address(),
          each.rack(),
          each.up() ? "up" : "down",
          each.leads(),
          each.replicas(),
          Table.bytes(each.bytes()),
          Table.bytes(each.freeBytes()));
    }
    var behind = new Table("TOPIC", "PARTITION", "LEADER", "REPLICAS", "BEHIND", "MOVING TO");
    for (Trouble each : status.behind()) {
      behind.row(
          each.topic(),
          each.partition(),
          each.leader(),
          each.replicas(),
          each.behind(),
          each.movingTo());
    }
    if (status.behind().isEmpty()) {
      output.result(status, facts, nodes);
    } else {
      output.result(status, facts, nodes, behind);
    }
  }

  private static Member member(
      Node node, List<TopicPartitionInfo> partitions, @Nullable LogDirDescription folder) {
    int leads = 0;
    int replicas = 0;
    for (TopicPartitionInfo each : partitions) {
      leads += Objects.equals(TopicAdmin.leader(each), node.id()) ? 1 : 0;
      replicas += TopicAdmin.ids(each.replicas()).contains(node.id()) ? 1 : 0;
    }
    Long bytes =
        folder == null
            ? null
            : folder.replicaInfos().values().stream().mapToLong(each -> each.size()).sum();
    Long free =
        folder == null || folder.usableBytes().isEmpty() ? null : folder.usableBytes().getAsLong();
    return new Member(
        node.id(),
        new Address(node.host(), node.port()).toString(),
        node.rack(),
        !node.isFenced(),
        leads,
        replicas,
        bytes,
        free);
  }

  private static List<Trouble> troubles(
      List<TopicDescription> topics, Map<TopicPartition, PartitionReassignment> moves) {
    List<Trouble> troubles = new ArrayList<>();
    for (TopicDescription topic : topics) {
      for (TopicPartitionInfo each : topic.partitions()) {
        List<Integer> replicas = TopicAdmin.ids(each.replicas());
        List<Integer> behind = without(replicas, TopicAdmin.ids(each.isr()));
        PartitionReassignment move = moves.get(new TopicPartition(topic.name(), each.partition()));
        Integer leader = TopicAdmin.leader(each);
        if (leader == null || !behind.isEmpty() || move != null) {
          List<Integer> target =
              move == null ? null : without(move.replicas(), move.removingReplicas());
          troubles.add(
              new Trouble(topic.name(), each.partition(), leader, replicas, behind, target));
        }
      }
    }
    return troubles;
  }

  private static List<Integer> without(List<Integer> nodes, List<Integer> others) {
    return nodes.stream().filter(node -> !others.contains(node)).toList();
  }
}
