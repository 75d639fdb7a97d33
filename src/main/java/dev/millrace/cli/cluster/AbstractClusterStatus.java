package dev.millrace.cli.cluster;

import dev.millrace.cli.common.AdminCommand;
import dev.millrace.cli.common.NodeQueries;
import dev.millrace.cli.common.Table;
import dev.millrace.client.MillraceException;
import dev.millrace.client.internal.TopicAdmin;
import dev.millrace.client.internal.common.BrokerAddress;
import dev.millrace.client.internal.common.ClientErrors;
import dev.millrace.client.internal.view.Connector;
import io.vertx.core.json.JsonObject;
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

/** Shows the nodes, and the partitions that are offline, under-replicated, moving or damaged. */
abstract class AbstractClusterStatus extends AdminCommand {
  private static final short LIST_DAMAGE_API = 19_011;

  /** One node. Its sizes are null if it did not report them. */
  public record NodeStatus(
      int node,
      String address,
      @Nullable String rack,
      boolean up,
      int leads,
      int replicas,
      @Nullable Long bytes,
      @Nullable Long freeBytes) {}

  /** A partition that has no leader, has a replica outside the ISR, or is being reassigned. */
  public record PartitionStatus(
      String topic,
      int partition,
      @Nullable Integer leader,
      List<Integer> replicas,
      List<Integer> behind,
      @Nullable List<Integer> movingTo) {}

  /** Offsets that one replica cannot read. They are lost if no other has them. */
  public record Damage(String topic, int partition, int node, long from, long to, boolean lost) {}

  /** The broker's response. */
  public record DamageList(List<Damage> damaged) {}

  /** {@code damaged} is null if the broker did not say, as to a user without the right. */
  public record Status(
      String id,
      @Nullable Integer controller,
      List<NodeStatus> nodes,
      int partitions,
      long underReplicated,
      long leaderless,
      List<PartitionStatus> behind,
      @Nullable List<Damage> damaged) {}

  @Override
  protected void run(Admin admin) {
    var topics = new TopicAdmin(admin);
    List<TopicDescription> all = topics.findAll(topics.list(true));
    List<TopicPartitionInfo> partitions =
        all.stream().flatMap(topic -> topic.partitions().stream()).toList();
    List<Node> nodes = NodeQueries.all(admin);
    Map<Integer, LogDirDescription> logDirs = NodeQueries.logDirs(admin, nodes);
    List<PartitionStatus> unhealthy =
        unhealthy(all, ClientErrors.join(admin.listPartitionReassignments().reassignments()));
    DescribeClusterResult cluster = admin.describeCluster();
    Node controller = ClientErrors.join(cluster.controller());
    print(
        new Status(
            ClientErrors.join(cluster.clusterId()),
            controller == null ? null : controller.id(),
            nodes.stream()
                .map(node -> nodeStatus(node, partitions, logDirs.get(node.id())))
                .toList(),
            partitions.size(),
            unhealthy.stream().filter(each -> !each.behind().isEmpty()).count(),
            unhealthy.stream().filter(each -> each.leader() == null).count(),
            unhealthy,
            damage()));
  }

  private @Nullable List<Damage> damage() {
    try {
      JsonObject response =
          new Connector(clientOptions()).callOnce(LIST_DAMAGE_API, new JsonObject());
      return response.mapTo(DamageList.class).damaged();
    } catch (MillraceException unknown) {
      return null;
    }
  }

  private void print(Status status) {
    Table summary =
        Table.ofProperties()
            .row("Cluster", status.id())
            .row("Controller", status.controller() == null ? "none" : "node " + status.controller())
            .row(
                "Nodes",
                status.nodes().stream().filter(NodeStatus::up).count()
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
    for (NodeStatus each : status.nodes()) {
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
    for (PartitionStatus each : status.behind()) {
      behind.row(
          each.topic(),
          each.partition(),
          each.leader(),
          each.replicas(),
          each.behind(),
          each.movingTo());
    }
    List<Table> tables = new ArrayList<>(List.of(summary, nodes));
    if (!status.behind().isEmpty()) {
      tables.add(behind);
    }
    if (status.damaged() != null && !status.damaged().isEmpty()) {
      tables.add(tableOf(status.damaged()));
    }
    output.result(status, tables.toArray(Table[]::new));
  }

  private static Table tableOf(List<Damage> damaged) {
    var table = new Table("TOPIC", "PARTITION", "NODE", "DAMAGED OFFSETS", "STATE");
    for (Damage each : damaged) {
      table.row(
          each.topic(),
          each.partition(),
          each.node(),
          each.from() + " to " + (each.to() - 1),
          each.lost() ? "lost: see `millrace log repair`" : "awaits repair");
    }
    return table;
  }

  private static NodeStatus nodeStatus(
      Node node, List<TopicPartitionInfo> partitions, @Nullable LogDirDescription logDir) {
    int leads = 0;
    int replicas = 0;
    for (TopicPartitionInfo each : partitions) {
      leads += Objects.equals(TopicAdmin.leader(each), node.id()) ? 1 : 0;
      replicas += TopicAdmin.ids(each.replicas()).contains(node.id()) ? 1 : 0;
    }
    Long bytes =
        logDir == null
            ? null
            : logDir.replicaInfos().values().stream().mapToLong(each -> each.size()).sum();
    Long free =
        logDir == null || logDir.usableBytes().isEmpty() ? null : logDir.usableBytes().getAsLong();
    return new NodeStatus(
        node.id(),
        new BrokerAddress(node.host(), node.port()).toString(),
        node.rack(),
        !node.isFenced(),
        leads,
        replicas,
        bytes,
        free);
  }

  private static List<PartitionStatus> unhealthy(
      List<TopicDescription> topics, Map<TopicPartition, PartitionReassignment> reassignments) {
    List<PartitionStatus> unhealthy = new ArrayList<>();
    for (TopicDescription topic : topics) {
      for (TopicPartitionInfo each : topic.partitions()) {
        List<Integer> replicas = TopicAdmin.ids(each.replicas());
        List<Integer> behind = without(replicas, TopicAdmin.ids(each.isr()));
        PartitionReassignment reassignment =
            reassignments.get(new TopicPartition(topic.name(), each.partition()));
        Integer leader = TopicAdmin.leader(each);
        if (leader == null || !behind.isEmpty() || reassignment != null) {
          List<Integer> target =
              reassignment == null
                  ? null
                  : without(reassignment.replicas(), reassignment.removingReplicas());
          unhealthy.add(
              new PartitionStatus(
                  topic.name(), each.partition(), leader, replicas, behind, target));
        }
      }
    }
    return unhealthy;
  }

  private static List<Integer> without(List<Integer> nodes, List<Integer> others) {
    return nodes.stream().filter(node -> !others.contains(node)).toList();
  }
}
