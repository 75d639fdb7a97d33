package dev.millrace.cluster.peer;

import dev.millrace.metadata.NodeHeartbeat;
import dev.millrace.metadata.NodeInfo;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that a node reports about itself. It opens each connection, and is resent as the heartbeat.
 *
 * @param clusterIdentity null until the folder belongs to a cluster
 * @param hasJournal whether the folder holds a single node's metadata, and is in no cluster yet
 * @param listed the node ids in its {@code cluster.members}, in order
 * @param hasController whether it knows of an active controller
 */
public record Handshake(
    NodeHeartbeat heartbeat,
    Versions protocols,
    Versions formats,
    @Nullable ClusterIdentity clusterIdentity,
    boolean hasJournal,
    List<Integer> listed,
    VoterRuns runs,
    boolean hasController) {

  /** Both ends are included. */
  public record Versions(int oldest, int newest) {
    boolean overlaps(Versions other) {
      return oldest <= other.newest && other.oldest <= newest;
    }

    String text() {
      return oldest == newest ? Integer.toString(oldest) : oldest + " to " + newest;
    }
  }

  /** A handshake on the wire, with the id of the node that the sender believes it has reached. */
  record Addressed(int to, Handshake from) {}

  public NodeInfo node() {
    return heartbeat.node();
  }

  public boolean sharesClusterWith(Handshake other) {
    return clusterIdentity != null && clusterIdentity.equals(other.clusterIdentity);
  }
}
