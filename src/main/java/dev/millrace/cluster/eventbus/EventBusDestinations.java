package dev.millrace.cluster.eventbus;

import dev.millrace.cluster.peer.ClusterPort;
import dev.millrace.cluster.peer.PeerRoutes;
import dev.millrace.cluster.peer.SendBufferLimit;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The nodes that the bus can send to: those that have joined Hazelcast, while their heartbeat route
 * is open. A member that Hazelcast has lost stays here, so that the bus is back when the network
 * is, without waiting for a merge. Any thread may use it.
 */
final class EventBusDestinations {
  /**
   * Vert.x keeps one connection for each name, however long it hangs. So a node gets a new name
   * each time that its route opens.
   */
  record Destination(String name, InetSocketAddress address, SendBufferLimit sendLimit) {}

  private final PeerRoutes routes;
  private final IntConsumer onChange;
  private final Set<Integer> members = ConcurrentHashMap.newKeySet();
  private final Map<Integer, Destination> open = new ConcurrentHashMap<>();
  private long nextNameSuffix;

  EventBusDestinations(PeerRoutes routes, IntConsumer onChange) {
    this.routes = routes;
    this.onChange = onChange;
    routes.onChange(this::renew);
  }

  void joined(int node) {
    if (members.add(node)) {
      renew(node);
    }
  }

  @Nullable Destination of(int node) {
    return open.get(node);
  }

  @Nullable Destination named(String name) {
    return open.values().stream().filter(it -> it.name().equals(name)).findAny().orElse(null);
  }

  private synchronized void renew(int node) {
    InetSocketAddress address = routes.to(node, ClusterPort.EVENT_BUS);
    if (address == null || !members.contains(node)) {
      open.remove(node);
    } else {
      open.put(
          node,
          new Destination("node-" + node + "/" + nextNameSuffix++, address, new SendBufferLimit()));
    }
    onChange.accept(node);
  }
}
