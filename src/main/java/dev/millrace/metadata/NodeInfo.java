package dev.millrace.metadata;

import dev.millrace.bus.Address;
import dev.millrace.config.HostPort;
import dev.millrace.model.PartitionId;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * What a node reports about itself in its heartbeats.
 *
 * @param folderId random for each data folder: a new id means that the node has lost its copy of
 *     the metadata
 * @param incarnation random for each start
 * @param peer the node's cluster port, or null if it runs alone
 * @param listeners the addresses advertised to Kafka clients, by listener; empty until it listens
 * @param loops how many partition verticles the node has
 */
public record NodeInfo(
    int id,
    UUID folderId,
    UUID incarnation,
    @Nullable String rack,
    @Nullable HostPort peer,
    Map<String, HostPort> listeners,
    @Nullable HostPort http,
    int loops,
    int protocolVersion,
    int formatVersion) {

  /** The version of the protocol between nodes. */
  public static final int PROTOCOL_VERSION = 2;

  public static Address partitionVerticle(int node, int number) {
    return new Address(node, "partitions-" + number);
  }

  /** A topic's partitions go round-robin over the event loops, so that its load spreads evenly. */
  public static int loopOf(PartitionId partition, int loops) {
    return Math.floorMod((long) partition.topicId().hashCode() + partition.index(), loops);
  }

  /** The verticle that holds this node's replica of the partition. */
  public Address ownerOf(PartitionId partition) {
    return partitionVerticle(id, loopOf(partition, loops));
  }

  public NodeInfo listeningOn(Map<String, HostPort> tcp, HostPort web) {
    return new NodeInfo(
        id, folderId, incarnation, rack, peer, tcp, web, loops, protocolVersion, formatVersion);
  }
}
