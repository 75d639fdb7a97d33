package dev.millrace.metadata.controller;

import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.MetadataDelta;
import dev.millrace.metadata.NodeHeartbeat;
import dev.millrace.metadata.NodeHeartbeat.Phase;
import dev.millrace.metadata.NodeInfo;
import dev.millrace.metadata.NodeRegistration;
import dev.millrace.metadata.progress.NodeMark;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Registers, fences and unfences nodes by their heartbeats. */
final class NodeFencer {
  private final MetadataDelta delta;
  private final Map<Integer, NodeHeartbeat> alive = new TreeMap<>();
  private final Set<Integer> gone;
  private final List<Integer> down = new ArrayList<>();
  private final List<Integer> unclean = new ArrayList<>();
  private final List<Integer> wiped = new ArrayList<>();

  private NodeFencer(
      MetadataDelta delta, Map<Integer, NodeHeartbeat> heartbeats, Set<Integer> gone) {
    this.delta = delta;
    this.gone = gone;
    alive.putAll(heartbeats);
    alive
        .values()
        .removeIf(
            heartbeat -> delta.withStalePartitionStates().wasRemoved(heartbeat.node().folderId()));
  }

  /**
   * Nodes that went down together must leave the ISRs together: removed one by one, the first would
   * seem to have missed commits that the others never made. So while any unfenced node is neither
   * alive nor gone, this changes nothing and returns false.
   */
  static boolean reconcile(
      MetadataDelta delta, Map<Integer, NodeHeartbeat> alive, Set<Integer> gone) {
    for (NodeRegistration registration : delta.withStalePartitionStates().registrations()) {
      if (!registration.fenced()
          && !alive.containsKey(registration.id())
          && !gone.contains(registration.id())) {
        return false;
      }
    }
    new NodeFencer(delta, alive, gone).reconcile();
    return true;
  }

  private void reconcile() {
    for (NodeRegistration registration :
        List.copyOf(delta.withStalePartitionStates().registrations())) {
      if (!registration.fenced() && !isServing(registration)) {
        down.add(registration.id());
        change(
            new NodeRegistration(
                registration.node(), true, delta.version(), registration.leaving()));
      }
    }
    alive.values().forEach(this::onHeartbeat);
    if (down.isEmpty() && unclean.isEmpty() && wiped.isEmpty()) {
      return;
    }
    delta
        .metadata()
        .forEachPartition(
            (id, partitionState) ->
                PartitionChangeBuilder.change(
                    delta,
                    id,
                    builder ->
                        builder
                            .removeFromIsr(down)
                            .markUncleanShutdown(unclean)
                            .markLogLost(wiped)));
  }

  private boolean isServing(NodeRegistration registration) {
    NodeHeartbeat heartbeat = alive.get(registration.id());
    return heartbeat != null
        && !gone.contains(registration.id())
        && heartbeat.phase() == Phase.READY
        && heartbeat.node().incarnation().equals(registration.node().incarnation());
  }

  private void onHeartbeat(NodeHeartbeat heartbeat) {
    NodeInfo node = heartbeat.node();
    NodeRegistration known = delta.withStalePartitionStates().registration(node.id());
    if (known == null || !known.node().incarnation().equals(node.incarnation())) {
      if (known != null && hasLostData(known, heartbeat)) {
        wiped.add(node.id());
      } else if (known != null
          && !known.node().incarnation().equals(heartbeat.cleanIncarnation())) {
        unclean.add(node.id());
      }
      change(new NodeRegistration(node, true, delta.version(), known != null && known.leaving()));
    } else if (known.fenced()
        && isServing(known)
        && heartbeat.appliedVersion() >= known.fencedAtVersion()) {
      change(new NodeRegistration(node, false, known.fencedAtVersion(), known.leaving()));
    }
  }

  /** The node comes to the same answer from its mark, which is why one is made up if need be. */
  private boolean hasLostData(NodeRegistration known, NodeHeartbeat heartbeat) {
    if (delta.withStalePartitionStates().markOf(known.id()).number() == 0
        && !known.node().folderId().equals(heartbeat.node().folderId())) {
      delta.apply(new MetadataChange.NodeMarked(known.id(), new NodeMark(1, 0)));
    }
    return heartbeat.startedFrom() < delta.withStalePartitionStates().markOf(known.id()).number();
  }

  private void change(NodeRegistration registration) {
    delta.apply(new MetadataChange.NodeChanged(registration));
  }
}
