package dev.millrace.metadata.controller;

import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.MetadataDelta;
import dev.millrace.metadata.NodeHeartbeat;
import dev.millrace.metadata.progress.NodeMark;
import java.util.Map;
import java.util.TreeMap;

/**
 * Copies the nodes' marks from their heartbeats into the metadata, where {@link NodeFencer} finds
 * them when a node starts again. An idle node's mark does not move, and causes no entry.
 */
final class NodeMarkRecorder {
  private static final long PERIOD_MS = 10_000;

  /** Outlasts the node, whose last mark matters most. */
  private final Map<Integer, NodeHeartbeat> lastHeard = new TreeMap<>();

  private long dueMs = Long.MIN_VALUE;

  /** Call before nodes are registered: a new incarnation is compared with its forerunner's mark. */
  void onHeartbeats(MetadataDelta delta, Map<Integer, NodeHeartbeat> alive) {
    alive.forEach(
        (node, heartbeat) -> {
          NodeHeartbeat before = lastHeard.put(node, heartbeat);
          if (before != null
              && !before.node().incarnation().equals(heartbeat.node().incarnation())) {
            record(delta, before);
          }
        });
  }

  /** Marks go along with other changes, and get an entry of their own only once in a period. */
  void recordIfDue(MetadataDelta delta, long nowMs) {
    if (nowMs >= dueMs || !delta.changes().isEmpty()) {
      dueMs = nowMs + PERIOD_MS;
      lastHeard.values().forEach(heartbeat -> record(delta, heartbeat));
    }
  }

  private static void record(MetadataDelta delta, NodeHeartbeat heartbeat) {
    Metadata metadata = delta.withStalePartitionStates();
    int node = heartbeat.node().id();
    NodeMark known = metadata.markOf(node);
    if (heartbeat.mark().number() > known.number()
        && metadata.isRegistered(node, heartbeat.node().incarnation())) {
      delta.apply(new MetadataChange.NodeMarked(node, known.max(heartbeat.mark())));
    }
  }
}
