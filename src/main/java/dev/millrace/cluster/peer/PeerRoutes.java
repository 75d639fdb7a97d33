package dev.millrace.cluster.peer;

import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The addresses that accept this node's heartbeats. All other traffic between nodes follows these
 * routes, so it reaches no foreign node, needs no name lookup, and starts on new connections once a
 * network split has healed. Thread-safe.
 */
public final class PeerRoutes {
  private final Map<Integer, InetSocketAddress> open = new ConcurrentHashMap<>();
  private final List<IntConsumer> listeners = new CopyOnWriteArrayList<>();

  /** Null while the node does not respond. */
  public @Nullable InetSocketAddress to(int node, ClusterPort port) {
    InetSocketAddress first = open.get(node);
    return first == null ? null : port.of(first);
  }

  public List<InetSocketAddress> toAll(ClusterPort port) {
    return open.values().stream().map(port::of).toList();
  }

  public boolean reaches(int node) {
    return open.containsKey(node);
  }

  /** The listener gets the id of each node whose route has opened or closed. It must not block. */
  public void onChange(IntConsumer listener) {
    listeners.add(listener);
  }

  void open(int node, InetSocketAddress first) {
    if (!first.equals(open.put(node, first))) {
      listeners.forEach(listener -> listener.accept(node));
    }
  }

  void close(int node) {
    if (open.remove(node) != null) {
      listeners.forEach(listener -> listener.accept(node));
    }
  }
}
