package dev.millrace.broker.admin;

import dev.millrace.bus.Address;
import dev.millrace.bus.RpcEndpoint;
import dev.millrace.json.JsonWriter;
import dev.millrace.metadata.ClusterHealth;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.NodeInfo;
import dev.millrace.metadata.NodeRegistration;
import dev.millrace.metadata.Topic;
import dev.millrace.partition.api.PartitionRequest.DamagedRecords;
import dev.millrace.partition.api.PartitionRequest.DescribeDamage;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * The known damage on the nodes that are up, by topic, partition, node and offset.
 *
 * @param ranges the first {@link DescribeDamage#MAX_LISTED}
 */
public record DamageReport(List<Range> ranges) {
  public record Range(String topic, DamagedRecords records) {}

  /** Leaves out a node that does not respond in time. */
  static Future<DamageReport> collect(RpcEndpoint rpc, ClusterHealth health) {
    Metadata metadata = health.metadata();
    List<Future<List<DamagedRecords>>> calls = new ArrayList<>();
    for (NodeRegistration member : metadata.registrations()) {
      boolean isUp = health.stateOf(member.id()) == ClusterHealth.NodeState.UP;
      for (int loop = 0; isUp && loop < member.node().loops(); loop++) {
        Address owner = NodeInfo.partitionVerticle(member.id(), loop);
        calls.add(rpc.call(owner, new DescribeDamage()).otherwise(List.of()));
      }
    }
    return Future.all(calls)
        .map(
            unused ->
                of(calls.stream().flatMap(call -> call.result().stream()).toList(), metadata));
  }

  /** Writes the field {@code damaged}. */
  public JsonWriter writeTo(JsonWriter json) {
    return json.objects(
        "damaged",
        ranges,
        each ->
            json.field("topic", each.topic)
                .field("partition", each.records.partition().index())
                .field("node", each.records.node())
                .field("from", each.records.fromOffset())
                .field("to", each.records.toOffset())
                .field("lost", each.records.lost()));
  }

  private static DamageReport of(List<DamagedRecords> found, Metadata metadata) {
    List<Range> ranges = new ArrayList<>();
    for (DamagedRecords records : found) {
      Topic topic = metadata.find(records.partition().topicId());
      if (topic != null) {
        ranges.add(new Range(topic.name(), records));
      }
    }
    // The sort is stable, and each replica's ranges come in order.
    ranges.sort(
        Comparator.comparing(Range::topic)
            .thenComparingInt(each -> each.records.partition().index())
            .thenComparingInt(each -> each.records.node()));
    return new DamageReport(ranges.stream().limit(DescribeDamage.MAX_LISTED).toList());
  }
}
