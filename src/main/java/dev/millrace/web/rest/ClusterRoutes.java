package dev.millrace.web.rest;

import dev.millrace.broker.Broker;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.Placement;
import io.vertx.core.Future;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** The nodes, and the replicas on each. */
public final class ClusterRoutes {
  private final Broker broker;

  public ClusterRoutes(Broker broker) {
    this.broker = broker;
  }

  public Future<Void> describe(Call call) {
    Metadata metadata = broker.topics().metadata(call.who());
    List<Placement> all =
        metadata.topics().stream().flatMap(topic -> topic.partitions().stream()).toList();
    Set<Integer> nodes = new TreeSet<>(Set.of(broker.node()));
    all.forEach(placement -> nodes.addAll(placement.replicas()));
    return call.reply(
        200,
        json ->
            json.field("clusterId", metadata.clusterId().toString())
                .field("node", broker.node())
                .field("partitions", all.size())
                .objects(
                    "nodes",
                    nodes,
                    node ->
                        json.field("node", node)
                            .field(
                                "leaders",
                                all.stream().filter(each -> each.leader() == node).count())
                            .field(
                                "replicas",
                                all.stream().filter(each -> each.replicas().contains(node)).count())
                            .field(
                                "inSync",
                                all.stream()
                                    .filter(each -> each.inSync().contains(node))
                                    .count())));
  }
}
