package dev.millrace.broker.admin;

import dev.millrace.config.HostPort;
import dev.millrace.json.JsonWriter;
import dev.millrace.metadata.ClusterHealth;
import dev.millrace.metadata.NodeInfo;
import dev.millrace.metadata.NodeRegistration;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Topic;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The nodes, the partitions that need attention and the known damage, as one node sees them. */
public record ClusterReport(int node, ClusterHealth health, DamageReport damage) {
  private record Partition(Topic topic, int index, PartitionState state) {}

  /** Writes the fields of an object. Partitions without a leader are listed first. */
  public JsonWriter writeTo(JsonWriter json, int maxListed) {
    List<Partition> all = new ArrayList<>();
    for (Topic topic : health.metadata().topics()) {
      for (int index = 0; index < topic.partitions().size(); index++) {
        all.add(new Partition(topic, index, topic.partitions().get(index)));
      }
    }
    List<Partition> listed =
        all.stream()
            .filter(each -> needsAttention(each.state()))
            .sorted(Comparator.comparing(each -> health.leaderOf(each.state()) != null))
            .limit(maxListed)
            .toList();
    OptionalInt controller = health.controller();
    json.field("clusterId", health.metadata().clusterId().toString())
        .field("node", node)
        .numberOrNull("controller", controller.isPresent() ? controller.getAsInt() : null)
        .field("partitions", all.size())
        .field("underReplicated", count(all, health::isUnderReplicated))
        .field("leaderless", count(all, each -> health.leaderOf(each) == null))
        .objects("nodes", health.metadata().registrations(), each -> writeNode(json, each, all))
        .objects(
            "behind",
            listed,
            each ->
                writePartition(
                    json.field("topic", each.topic().name()), health, each.topic(), each.index()));
    return damage.writeTo(json);
  }

  /** Writes the fields that say where a partition is. */
  public static void writePartition(JsonWriter json, ClusterHealth health, Topic topic, int index) {
    PartitionState state = topic.partitions().get(index);
    json.field("partition", index)
        .numberOrNull("leader", health.leaderOf(state))
        .numbers("replicas", state.replicas())
        .numbers("inSync", health.inSync(state));
    String reason = health.whyNoLeader(topic, index);
    if (reason != null) {
      json.field("whyNoLeader", reason);
    }
    if (state.reassignment() != null) {
      json.numbers("movingTo", state.targetReplicas());
    }
  }

  private boolean needsAttention(PartitionState state) {
    return health.leaderOf(state) == null
        || health.isUnderReplicated(state)
        || state.reassignment() != null;
  }

  private void writeNode(JsonWriter json, NodeRegistration member, List<Partition> all) {
    NodeInfo info = member.node();
    json.field("node", info.id())
        .field("state", health.stateOf(info.id()).name().toLowerCase(Locale.ROOT))
        .field("fenced", member.fenced())
        .field("leaving", member.leaving())
        .field("rack", info.rack())
        .field("clusterAddress", text(info.peer()))
        .field("httpAddress", text(info.http()))
        .name("listeners")
        .beginObject();
    info.listeners().forEach((name, address) -> json.field(name, address.toString()));
    json.endObject()
        .field("protocolVersion", info.protocolVersion())
        .field("formatVersion", info.formatVersion())
        .field("leaders", count(all, each -> Objects.equals(health.leaderOf(each), info.id())))
        .field("replicas", count(all, each -> each.replicas().contains(info.id())))
        .field("inSync", count(all, each -> health.inSync(each).contains(info.id())));
  }

  private static @Nullable String text(@Nullable HostPort address) {
    return address == null ? null : address.toString();
  }

  private static long count(List<Partition> all, Predicate<PartitionState> test) {
    return all.stream().map(Partition::state).filter(test).count();
  }
}
