package dev.millrace.cli.cluster;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.toMap;

import dev.millrace.cli.common.AdminCommand;
import dev.millrace.cli.common.NodeQueries;
import dev.millrace.cli.common.Table;
import dev.millrace.client.internal.common.BrokerAddress;
import dev.millrace.client.internal.common.ClientErrors;
import dev.millrace.client.internal.view.Connector;
import io.vertx.core.json.JsonObject;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.LogDirDescription;
import org.apache.kafka.common.Node;
import org.jspecify.annotations.Nullable;

/** Shows the nodes, and the partitions that are offline, under-replicated, moving or damaged. */
abstract class AbstractClusterStatus extends AdminCommand {
  private static final short DESCRIBE_HEALTH_API = 19_011;

  /** One node. Its sizes are null if it did not report them. */
  public record NodeStatus(
      int node,
      String address,
      @Nullable String rack,
      boolean up,
      String state,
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
      @Nullable List<Integer> movingTo,
      @Nullable String whyNoLeader) {}

  /** Offsets that one replica cannot read. They are lost if no other has them. */
  public record Damage(String topic, int partition, int node, long from, long to, boolean lost) {}

  /** Without a controller, the rest may be out of date. */
  public record Status(
      String id,
      @Nullable Integer controller,
      List<NodeStatus> nodes,
      int partitions,
      long underReplicated,
      long leaderless,
      List<PartitionStatus> behind,
      List<Damage> damaged) {}

  @Override
  protected void run(Admin admin) {
    JsonObject report =
        new Connector(clientOptions()).callOnce(DESCRIBE_HEALTH_API, new JsonObject());
    Map<Integer, JsonObject> reported =
        objects(report, "nodes").collect(toMap(node -> node.getInteger("node"), node -> node));
    // Kafka's calls give the id and the addresses as Kafka's clients know them.
    List<Node> nodes = NodeQueries.all(admin);
    Map<Integer, LogDirDescription> logDirs =
        NodeQueries.logDirs(
            admin, nodes.stream().filter(node -> isUp(reported.get(node.id()))).toList());
    print(
        new Status(
            ClientErrors.join(admin.describeCluster().clusterId()),
            report.getInteger("controller"),
            nodes.stream()
                .flatMap(
                    node ->
                        Stream.ofNullable(reported.get(node.id()))
                            .map(json -> nodeStatus(node, json, logDirs.get(node.id()))))
                .toList(),
            report.getInteger("partitions"),
            report.getLong("underReplicated"),
            report.getLong("leaderless"),
            objects(report, "behind")
                .map(AbstractClusterStatus::partitionStatus)
                .sorted(comparing(PartitionStatus::topic).thenComparing(PartitionStatus::partition))
                .toList(),
            objects(report, "damaged").map(each -> each.mapTo(Damage.class)).toList()));
  }

  private void print(Status status) {
    Table summary =
        Table.ofProperties()
            .row("Cluster", status.id())
            .row(
                "Controller",
                status.controller() == null
                    ? "none: no majority of nodes can be reached, so the rest may be out of date"
                    : "node " + status.controller())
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
          each.state(),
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
    if (status.leaderless() > 0) {
      tables.add(reasonsIn(status.behind()));
    }
    if (!status.damaged().isEmpty()) {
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

  /** One row for a topic's partitions that have the same reason. */
  private static Table reasonsIn(List<PartitionStatus> partitions) {
    Map<List<String>, List<Integer>> alike = new LinkedHashMap<>();
    for (PartitionStatus each : partitions) {
      if (each.whyNoLeader() != null) {
        alike
            .computeIfAbsent(List.of(each.topic(), each.whyNoLeader()), unused -> new ArrayList<>())
            .add(each.partition());
      }
    }
    var table = new Table("TOPIC", "PARTITIONS", "NO LEADER BECAUSE");
    alike.forEach((key, numbers) -> table.row(key.get(0), numbers, key.get(1)));
    return table;
  }

  private static NodeStatus nodeStatus(
      Node node, JsonObject reported, @Nullable LogDirDescription logDir) {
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
        isUp(reported),
        reported.getString("state"),
        reported.getInteger("leaders"),
        reported.getInteger("replicas"),
        bytes,
        free);
  }

  private static boolean isUp(@Nullable JsonObject node) {
    return node != null && node.getString("state").equals("up");
  }

  private static PartitionStatus partitionStatus(JsonObject partition) {
    List<Integer> replicas = numbers(partition, "replicas");
    List<Integer> inSync = numbers(partition, "inSync");
    return new PartitionStatus(
        partition.getString("topic"),
        partition.getInteger("partition"),
        partition.getInteger("leader"),
        replicas,
        replicas.stream().filter(node -> !inSync.contains(node)).toList(),
        partition.containsKey("movingTo") ? numbers(partition, "movingTo") : null,
        partition.getString("whyNoLeader"));
  }

  private static Stream<JsonObject> objects(JsonObject parent, String name) {
    return parent.getJsonArray(name).stream().map(JsonObject.class::cast);
  }

  private static List<Integer> numbers(JsonObject parent, String name) {
    return parent.getJsonArray(name).stream().map(Integer.class::cast).toList();
  }
}
