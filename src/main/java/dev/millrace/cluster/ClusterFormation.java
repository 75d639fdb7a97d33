package dev.millrace.cluster;

import dev.millrace.cluster.peer.ClusterIdentity;
import dev.millrace.cluster.peer.Handshake;
import dev.millrace.cluster.peer.Voter;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.function.Supplier;

/**
 * Decides which cluster a new data folder joins. An empty folder may be a first start or a lost
 * disk, so it forms a new cluster only once every listed node reports that it has none.
 */
final class ClusterFormation {
  sealed interface Step {}

  record Join(ClusterIdentity clusterIdentity) implements Step {}

  /** {@code whatFor} completes "Waiting for". */
  record Wait(String whatFor) implements Step {}

  private ClusterFormation() {}

  /** {@code heard} has the other nodes whose heartbeats arrive. */
  static Step next(Handshake self, Map<Integer, Handshake> heard, Supplier<UUID> ids) {
    if (self.hasJournal()) {
      // As the only voter, so that no node without the metadata can be elected.
      return new Join(new ClusterIdentity(ids.get(), List.of(Voter.of(self.node()))));
    }
    int nodeId = self.node().id();
    List<Handshake> listed =
        self.listed().stream()
            .map(node -> node == nodeId ? self : heard.get(node))
            .filter(Objects::nonNull)
            .toList();
    List<ClusterIdentity> existing =
        listed.stream()
            .map(Handshake::clusterIdentity)
            .filter(Objects::nonNull)
            .distinct()
            .toList();
    if (existing.size() == 1) {
      return new Join(existing.get(0));
    }
    if (existing.size() > 1) {
      return new Wait("cluster.members to list the nodes of one cluster, not of several");
    }
    List<Integer> missing =
        self.listed().stream().filter(node -> node != nodeId && !heard.containsKey(node)).toList();
    if (!missing.isEmpty()) {
      return new Wait(nodes(missing) + ": a new cluster forms once every listed node is up");
    }
    for (Handshake other : listed) {
      if (other.hasJournal()) {
        return new Wait("node " + other.node().id() + " to form the cluster from its data");
      }
      if (!other.listed().equals(self.listed())) {
        return new Wait(
            "the same cluster.members on every node: node %d lists %s, and this one %s"
                .formatted(other.node().id(), nodes(other.listed()), nodes(self.listed())));
      }
    }
    if (self.listed().get(0) != nodeId) {
      return new Wait("node " + self.listed().get(0) + " to form the cluster");
    }
    return new Join(
        new ClusterIdentity(
            ids.get(), listed.stream().map(each -> Voter.of(each.node())).toList()));
  }

  static String nodes(List<Integer> nodeIds) {
    String all = String.join(", ", nodeIds.stream().map(Object::toString).toList());
    return (nodeIds.size() == 1 ? "node " : "nodes ") + all;
  }
}
