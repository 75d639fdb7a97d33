package dev.millrace.simulation.cluster;

import dev.millrace.metadata.LocalHeartbeat;
import dev.millrace.metadata.NodeHeartbeat;
import dev.millrace.metadata.NodeLiveness;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** One incarnation's heartbeats to the other nodes, and its failure detector for theirs. */
final class SimulatedHeartbeats implements NodeLiveness {
  private static final long PERIOD_MS = 250;
  private static final long TIMEOUT_MS = 2000;

  private final SimulatedCluster cluster;
  private final int node;
  private final SimulatedLoop loop;
  private final LocalHeartbeat own;
  private final Map<Integer, NodeHeartbeat> alive = new TreeMap<>();
  private final Set<Integer> gone = new TreeSet<>();

  /** Counted in this node's own heartbeats, which leaves out the time that it was frozen. */
  private final Map<Integer, Long> silentMs = new HashMap<>();

  private final List<Runnable> listeners = new ArrayList<>();

  SimulatedHeartbeats(SimulatedCluster cluster, int node, SimulatedLoop loop, LocalHeartbeat own) {
    this.cluster = cluster;
    this.node = node;
    this.loop = loop;
    this.own = own;
    own.onChange(() -> loop.execute(this::send));
    loop.execute(this::send);
    loop.every(PERIOD_MS, this::tick);
  }

  @Override
  public Map<Integer, NodeHeartbeat> alive() {
    return alive;
  }

  @Override
  public Set<Integer> gone() {
    return gone;
  }

  @Override
  public void onChange(Runnable listener) {
    listeners.add(listener);
  }

  /** The node's process has ended, and its host says so. */
  void onRefused(int other) {
    if (loop.isRunning() && cluster.network.areConnected(node, other)) {
      markGone(other);
    }
  }

  private void tick() {
    send();
    for (SimulatedMachine other : cluster.allMachines()) {
      if (silentMs.merge(other.id(), PERIOD_MS, Long::sum) > TIMEOUT_MS) {
        markGone(other.id());
      } else if (other.refusesConnections()) {
        onRefused(other.id());
      }
    }
  }

  private void send() {
    NodeHeartbeat heartbeat = own.current();
    for (SimulatedMachine other : cluster.allMachines()) {
      if (other.loop().isRunning() && cluster.network.canSend(node, other.id())) {
        other.heartbeats().receive(heartbeat);
      }
    }
  }

  private void receive(NodeHeartbeat heartbeat) {
    int sender = heartbeat.node().id();
    silentMs.put(sender, 0L);
    gone.remove(sender);
    if (!heartbeat.equals(alive.put(sender, heartbeat))) {
      listeners.forEach(Runnable::run);
    }
  }

  private void markGone(int other) {
    alive.remove(other);
    if (gone.add(other)) {
      listeners.forEach(Runnable::run);
    }
  }
}
