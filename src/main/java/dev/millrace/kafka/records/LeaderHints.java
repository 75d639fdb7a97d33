package dev.millrace.kafka.records;

import dev.millrace.config.HostPort;
import dev.millrace.kafka.protocol.AdvertisedEndpoints;
import dev.millrace.kafka.protocol.ResponseBody;
import dev.millrace.kafka.protocol.ResponseWriter;
import dev.millrace.metadata.NodeRegistration;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Topic;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.common.message.ProduceResponseData.LeaderIdAndEpoch;
import org.apache.kafka.common.message.ProduceResponseData.NodeEndpoint;
import org.apache.kafka.common.protocol.Message;
import org.apache.kafka.common.protocol.ObjectSerializationCache;
import org.apache.kafka.common.utils.internals.ByteUtils;

/**
 * The tagged fields of one Produce response that name the new leaders of its partitions (KIP-951).
 * A producer then needs no Metadata request, and Java's does not back off.
 */
final class LeaderHints {
  static final int FIRST_VERSION = 10;

  private final AdvertisedEndpoints endpoints;
  private final short version;
  private final Map<Integer, NodeEndpoint> named = new TreeMap<>();

  LeaderHints(AdvertisedEndpoints endpoints, short version) {
    this.endpoints = endpoints;
    this.version = version;
  }

  /** Ends the result of a partition that this node does not lead. */
  void writePartitionTags(ResponseWriter out, TopicRef ref, int index) {
    Topic topic = ref.find(endpoints.metadata());
    PartitionState state = topic != null && topic.has(index) ? topic.partitions().get(index) : null;
    if (state == null || state.leader() == endpoints.self() || !name(state.leader())) {
      out.writeEmptyTags();
      return;
    }
    var leader =
        new LeaderIdAndEpoch().setLeaderId(state.leader()).setLeaderEpoch(state.leaderEpoch());
    writeOnlyTag(out, 0, List.of(leader));
    ResponseBody.of(leader, version).writeTo(out);
  }

  /** Ends the response, with the addresses of the leaders that it has named. */
  void writeResponseTags(ResponseWriter out) {
    if (named.isEmpty()) {
      out.writeEmptyTags();
      return;
    }
    writeOnlyTag(out, ByteUtils.sizeOfUnsignedVarint(named.size() + 1), named.values());
    out.writeArrayLength(named.size());
    named.values().forEach(node -> ResponseBody.of(node, version).writeTo(out));
  }

  /** Returns false if this client has no address for the node. */
  private boolean name(int node) {
    NodeRegistration registration = endpoints.metadata().registration(node);
    HostPort address = endpoints.of(node);
    if (registration == null || address == null) {
      return false;
    }
    named.put(
        node,
        new NodeEndpoint()
            .setNodeId(node)
            .setHost(address.host())
            .setPort(address.port())
            .setRack(registration.node().rack()));
    return true;
  }

  /** Writes all that comes before the field's bytes. Both fields have the tag 0. */
  private void writeOnlyTag(
      ResponseWriter out, int prefixBytes, Collection<? extends Message> parts) {
    var cache = new ObjectSerializationCache();
    out.writeUnsignedVarint(1);
    out.writeUnsignedVarint(0);
    out.writeUnsignedVarint(
        prefixBytes + parts.stream().mapToInt(part -> part.size(cache, version)).sum());
  }
}
