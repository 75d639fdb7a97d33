package dev.millrace.cluster.raft;

import dev.millrace.cluster.peer.ClusterPort;
import dev.millrace.cluster.peer.PeerRoutes;
import dev.millrace.cluster.peer.Voter;
import dev.millrace.metadata.NodeHeartbeat;
import dev.millrace.metadata.NodeLiveness;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;

/**
 * Reconnects Raft when the heartbeats find or lose a node. Left alone, gRPC backs off for up to two
 * minutes from a node that was down, and TCP does the same across a network split.
 */
final class RaftConnections implements VoterNameResolver.Directory {
  private final NodeLiveness liveness;
  private final PeerRoutes routes;

  /** A job lasts seconds at most, and comes only when a node comes or goes. */
  private final ExecutorService reconnects =
      Executors.newCachedThreadPool(new DefaultThreadFactory("millrace-raft-reconnect", true));

  private Map<Voter, InetSocketAddress> reached = Map.of();
  private boolean isOpen;

  RaftConnections(NodeLiveness liveness, PeerRoutes routes) {
    this.liveness = liveness;
    this.routes = routes;
  }

  /** Call it before a server starts. */
  void open() {
    if (!isOpen) {
      isOpen = true;
      VoterNameResolver.add(this);
    }
    reached = reachable();
  }

  void reconnectChanged(RaftPeerServer server) {
    Map<Voter, InetSocketAddress> now = reachable();
    Set<Voter> either = new HashSet<>(reached.keySet());
    either.addAll(now.keySet());
    for (Voter voter : either) {
      if (!Objects.equals(now.get(voter), reached.get(voter))) {
        reconnects.execute(() -> server.reconnect(voter));
      }
    }
    reached = now;
  }

  @Override
  public @Nullable InetSocketAddress find(Voter voter) {
    return reachable().get(voter);
  }

  void close() {
    if (isOpen) {
      VoterNameResolver.remove(this);
    }
    reconnects.shutdown();
  }

  private Map<Voter, InetSocketAddress> reachable() {
    Map<Voter, InetSocketAddress> voters = new HashMap<>();
    for (NodeHeartbeat heartbeat : liveness.alive().values()) {
      InetSocketAddress address = routes.to(heartbeat.node().id(), ClusterPort.RAFT);
      if (address != null) {
        voters.put(Voter.of(heartbeat.node()), address);
      }
    }
    return voters;
  }
}
