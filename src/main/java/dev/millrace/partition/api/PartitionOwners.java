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

/**
 * Finds the verticle that owns a partition. A node has one partition verticle for each event loop.
 */
public final class PartitionOwners {
  private final int node;
  private final List<Address> verticles;
  private final @Nullable MetadataView view;

  private PartitionOwners(int node, List<Address> verticles, @Nullable MetadataView view) {
    this.node = node;
    this.verticles = verticles;
    this.view = view;
  }

  /**
   * Routes to this node's verticles, which reject what they do not lead. Kafka clients find leaders
   * themselves.
   */
  public static PartitionOwners on(int node, int loops) {
    return new PartitionOwners(
        node,
        IntStream.range(0, loops).mapToObj(n -> NodeInfo.partitionVerticle(node, n)).toList(),
        null);
  }

  /** Routes to the verticle on each partition's leader, on whichever node. */
  public PartitionOwners acrossNodes(MetadataView view) {
    return new PartitionOwners(node, verticles, view);
  }

  /** This node's partition verticles. */
  public List<Address> local() {
    return verticles;
  }

  /**
   * A partition that is unknown or has no leader goes to a local verticle, which responds with the
   * error.
   */
  public Address of(PartitionId partition) {
    NodeRegistration leader = view == null ? null : leaderOf(partition, view.current());
    return leader == null || leader.id() == node
        ? localOwnerOf(partition)
        : leader.node().ownerOf(partition);
  }

  /** The verticle that holds this node's replica, if there is one. */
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
