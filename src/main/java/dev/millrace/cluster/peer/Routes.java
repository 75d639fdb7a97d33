package dev.millrace.cluster.peer;

import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Where this node's heartbeats are being accepted. Everything else that goes to another node
 * follows these routes, so it reaches no stranger, needs no name lookup, and starts on new
 * connections once a split has healed. Any thread may use it.
 */
public final class Routes {
  private final Map<Integer, InetSocketAddress> open = new ConcurrentHashMap<>();
  private final List<IntConsumer> watchers = new CopyOnWriteArrayList<>();

  /** Null while the node does not answer. */
  public @Nullable InetSocketAddress to(int node, Port port) {
    InetSocketAddress first = open.get(node);
    return first == null ? null : port.of(first);
  }

  public List<InetSocketAddress> toAll(Port port) {
    return open.values().stream().map(port::of).toList();
  }

  public boolean reaches(int node) {
    return open.containsKey(node);
  }

  /** Names each node whose route has opened or closed. The watcher must not block. */
  public void onChange(IntConsumer watcher) {
    watchers.add(watcher);
  }

  void open(int node, InetSocketAddress first) {
    if (!first.equals(open.put(node, first))) {
      watchers.forEach(watcher -> watcher.accept(node));
    }
  }

  void close(int node) {
    if (open.remove(node) != null) {
      watchers.forEach(watcher -> watcher.accept(node));
    }
  }
}
