package dev.millrace.partition.api;

import dev.millrace.bus.Address;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.NodeInfo;
import dev.millrace.metadata.NodeRegistration;
import dev.millrace.metadata.Topic;
import dev.millrace.model.PartitionId;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Which partition verticle to ask about a partition. A node has one for each event loop. */
public final class PartitionOwners {
  private final int node;
  private final List<Address> verticles;
  private final @Nullable MetadataView view;

  private PartitionOwners(int node, List<Address> verticles, @Nullable MetadataView view) {
    this.node = node;
    this.verticles = verticles;
    this.view = view;
  }

  /** This node's own, which refuse what they do not lead. Kafka clients find leaders themselves. */
  public static PartitionOwners on(int node, int loops) {
    return new PartitionOwners(
        node,
        IntStream.range(0, loops).mapToObj(n -> NodeInfo.partitionVerticle(node, n)).toList(),
        null);
  }

  /** Those on each partition's leader, wherever that is. */
  public PartitionOwners acrossNodes(MetadataView view) {
    return new PartitionOwners(node, verticles, view);
  }

  /** This node's. */
  public List<Address> local() {
    return verticles;
  }

  /** For a partition that has no leader, or is not known, it is one here, which says so. */
  public Address of(PartitionId partition) {
    NodeRegistration leader = view == null ? null : leaderOf(partition, view.current());
    return leader == null || leader.id() == node
        ? localOwnerOf(partition)
        : leader.node().ownerOf(partition);
  }

  /** The one that holds this node's replica, if it has one. */
  public Address localOwnerOf(PartitionId partition) {
    return verticles.get(NodeInfo.loopOf(partition, verticles.size()));
  }

  private static @Nullable NodeRegistration leaderOf(PartitionId partition, Metadata metadata) {
    Topic topic = metadata.find(partition.topicId());
    return topic == null || !topic.has(partition.index())
        ? null
        : metadata.registration(topic.partitions().get(partition.index()).leader());
  }
}
