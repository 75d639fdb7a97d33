package dev.millrace.partition;

import dev.millrace.bus.Address;
import dev.millrace.metadata.Member;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.NodeInfo;
import dev.millrace.metadata.Topic;
import dev.millrace.model.PartitionId;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Which partition verticle to ask about a partition. A node has one for each event loop. */
public final class Owners {
  private final int node;
  private final List<Address> verticles;
  private final @Nullable MetadataView leaders;

  private Owners(int node, List<Address> verticles, @Nullable MetadataView leaders) {
    this.node = node;
    this.verticles = verticles;
    this.leaders = leaders;
  }

  /** This node's own, which refuse what they do not lead. Kafka clients find leaders themselves. */
  public static Owners on(int node, int loops) {
    return new Owners(
        node,
        IntStream.range(0, loops).mapToObj(n -> NodeInfo.partitionVerticle(node, n)).toList(),
        null);
  }

  /** Those on each partition's leader, wherever that is. */
  public Owners acrossNodes(MetadataView view) {
    return new Owners(node, verticles, view);
  }

  /** This node's. */
  public List<Address> local() {
    return verticles;
  }

  /** For a partition that has no leader, or is not known, it is one here, which says so. */
  public Address of(PartitionId partition) {
    Member leader = leaders == null ? null : leaderOf(partition, leaders.current());
    return leader == null || leader.id() == node
        ? here(partition)
        : leader.node().ownerOf(partition);
  }

  /** The one that holds this node's replica, if it has one. */
  public Address here(PartitionId partition) {
    return verticles.get(NodeInfo.loopOf(partition, verticles.size()));
  }

  private static @Nullable Member leaderOf(PartitionId partition, Metadata metadata) {
    Topic topic = metadata.find(partition.topicId());
    return topic == null || !topic.has(partition.index())
        ? null
        : metadata.member(topic.partitions().get(partition.index()).leader());
  }
}
