package dev.millrace.cluster.peer;

import dev.millrace.config.HostPort;
import dev.millrace.tls.ChannelEncryption;
import java.util.Map;

/** What the heartbeats need of the node that they run in. Any thread may call; nothing blocks. */
public interface LocalNode {
  Handshake handshake();

  ChannelEncryption encryption();

  /** Whether this node has known a controller since it started. */
  boolean isEstablished();

  /** Whether this folder was taken out of the cluster, and its vote is no longer needed. */
  boolean hasLeft(Voter voter);

  /** The nodes in the settings and the metadata, with their first ports. */
  Map<Integer, HostPort> knownNodes();

  /** The other nodes have rejected this node, which must stop. */
  void onRejected(String reason, boolean wasRemoved);
}
