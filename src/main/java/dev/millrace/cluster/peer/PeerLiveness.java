package dev.millrace.cluster.peer;

import dev.millrace.metadata.NodeHeartbeat;
import dev.millrace.metadata.NodeLiveness;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * Which nodes are alive, as the heartbeats show it, for any thread to read. A node that sends
 * heartbeats but has not joined this cluster yet counts as gone, so that the controller does not
 * register it.
 */
public final class PeerLiveness implements NodeLiveness {
  private record State(
      Map<Integer, Handshake> heard, Map<Integer, NodeHeartbeat> alive, Set<Integer> gone) {}

  private final LocalNode localNode;
  private final List<Runnable> listeners = new CopyOnWriteArrayList<>();
  private volatile State state = new State(Map.of(), Map.of(), Set.of());

  PeerLiveness(LocalNode localNode) {
    this.localNode = localNode;
  }

  /** The latest handshake of each other live node, whether it is in this cluster or in none yet. */
  public Map<Integer, Handshake> heard() {
    return state.heard();
  }

  @Override
  public Map<Integer, NodeHeartbeat> alive() {
    Map<Integer, NodeHeartbeat> alive = new HashMap<>(state.alive());
    NodeHeartbeat own = localNode.handshake().heartbeat();
    alive.put(own.node().id(), own);
    return alive;
  }

  @Override
  public Set<Integer> gone() {
    return state.gone();
  }

  @Override
  public void onChange(Runnable listener) {
    listeners.add(listener);
  }

  void publish(Map<Integer, Handshake> heard, Set<Integer> silent) {
    Handshake self = localNode.handshake();
    Map<Integer, NodeHeartbeat> alive = new HashMap<>();
    Set<Integer> gone = new HashSet<>(silent);
    heard.forEach(
        (node, handshake) -> {
          if (self.sharesClusterWith(handshake)) {
            alive.put(node, handshake.heartbeat());
          } else {
            gone.add(node);
          }
        });
    state = new State(Map.copyOf(heard), alive, Set.copyOf(gone));
    listeners.forEach(Runnable::run);
  }
}
