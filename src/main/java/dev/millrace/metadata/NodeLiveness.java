package dev.millrace.metadata;

import java.util.Map;
import java.util.Set;

/**
 * Which nodes this node gets heartbeats from, itself included. A node that is neither alive nor
 * gone is not known yet, which lasts a few seconds at most. Thread-safe.
 */
public interface NodeLiveness {
  /** Each live node's newest heartbeat. */
  Map<Integer, NodeHeartbeat> alive();

  Set<Integer> gone();

  /** The listener runs, on any thread, when a node comes or goes or its heartbeat changes. */
  void onChange(Runnable listener);

  /** For a node that runs alone. */
  static NodeLiveness singleNode(LocalHeartbeat local) {
    return new NodeLiveness() {
      @Override
      public Map<Integer, NodeHeartbeat> alive() {
        NodeHeartbeat heartbeat = local.current();
        return Map.of(heartbeat.node().id(), heartbeat);
      }

      @Override
      public Set<Integer> gone() {
        return Set.of();
      }

      @Override
      public void onChange(Runnable listener) {
        local.onChange(listener);
      }
    };
  }
}
