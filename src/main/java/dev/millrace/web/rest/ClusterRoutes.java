package dev.millrace.web.rest;

import dev.millrace.broker.Broker;
import dev.millrace.broker.admin.DamageReport;
import dev.millrace.config.HostPort;
import dev.millrace.json.JsonWriter;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.NodeInfo;
import dev.millrace.metadata.NodeRegistration;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.access.Operation;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Describes the nodes and the under-replicated partitions, from this node's metadata, and the
 * damage that the nodes know of.
 */
public final class ClusterRoutes {
  private static final int MAX_LISTED_UNDER_REPLICATED = 1000;

  private record Partition(String topic, int index, PartitionState partitionState) {}

  private final Broker broker;

  public ClusterRoutes(Broker broker) {
    this.broker = broker;
  }

  public Future<Void> describe(HttpCall call) {
    return broker.nodes().damage(call.principal()).compose(damage -> describe(call, damage));
  }

  private Future<Void> describe(HttpCall call, DamageReport damage) {
    Metadata metadata = broker.nodes().metadata(call.principal(), Operation.DESCRIBE);
    List<Partition> all = new ArrayList<>();
    for (Topic topic : metadata.topics()) {
      for (int index = 0; index < topic.partitions().size(); index++) {
        all.add(new Partition(topic.name(), index, topic.partitions().get(index)));
      }
    }
    List<Partition> underReplicated =
        all.stream()
            .filter(each -> each.partitionState().isUnderReplicated())
            .limit(MAX_LISTED_UNDER_REPLICATED)
            .toList();
    return call.respond(
        200,
        json -> {
          json.field("clusterId", metadata.clusterId().toString()).field("node", broker.node());
          writeNodeOrNull(json, "controller", broker.nodes().controller(call.principal()))
              .field("partitions", all.size())
              .field("underReplicated", count(all, PartitionState::isUnderReplicated))
              .field("leaderless", count(all, each -> !each.hasLeader()))
              .objects("nodes", metadata.registrations(), member -> writeMember(json, member, all))
              .objects(
                  "behind",
                  underReplicated,
                  each ->
                      writePartitionState(
                          json.field("topic", each.topic()), each.index(), each.partitionState()));
          damage.writeTo(json);
        });
  }

  static JsonWriter writePartitionState(JsonWriter json, int index, PartitionState partitionState) {
    OptionalInt leader =
        partitionState.hasLeader() ? OptionalInt.of(partitionState.leader()) : OptionalInt.empty();
    return writeNodeOrNull(json.field("partition", index), "leader", leader)
        .numbers("replicas", partitionState.replicas())
        .numbers("inSync", partitionState.isr());
  }

  private static void writeMember(JsonWriter json, NodeRegistration member, List<Partition> all) {
    NodeInfo node = member.node();
    json.field("node", node.id())
        .field("fenced", member.fenced())
        .field("leaving", member.leaving())
        .field("rack", node.rack())
        .field("clusterAddress", text(node.peer()))
        .field("httpAddress", text(node.http()))
        .name("listeners")
        .beginObject();
    node.listeners().forEach((name, address) -> json.field(name, address.toString()));
    json.endObject()
        .field("protocolVersion", node.protocolVersion())
        .field("formatVersion", node.formatVersion())
        .field("leaders", count(all, each -> each.leader() == node.id()))
        .field("replicas", count(all, each -> each.replicas().contains(node.id())))
        .field("inSync", count(all, each -> each.isr().contains(node.id())));
  }

  private static JsonWriter writeNodeOrNull(JsonWriter json, String name, OptionalInt node) {
    return node.isPresent() ? json.field(name, node.getAsInt()) : json.field(name, null);
  }

  private static @Nullable String text(@Nullable HostPort address) {
    return address == null ? null : address.toString();
  }

  private static long count(List<Partition> all, Predicate<PartitionState> test) {
    return all.stream().map(Partition::partitionState).filter(test).count();
  }
}
