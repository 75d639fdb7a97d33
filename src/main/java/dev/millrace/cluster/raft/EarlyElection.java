package dev.millrace.cluster.raft;

import dev.millrace.cluster.peer.Voter;
import dev.millrace.metadata.NodeHeartbeat;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Picks the voter that calls an election as soon as the heartbeats have lost Raft's leader. Ratis
 * would wait up to two of its timeouts, which are long so that a busy leader keeps its place. They
 * still apply if this election fails.
 */
final class EarlyElection {
  private EarlyElection() {}

  /**
   * The survivors pick the same one, so their votes do not split. Empty without a majority: such an
   * election skips the pre-vote, so a node that is cut off would raise its term, and depose a sound
   * leader on its return.
   */
  static Optional<Voter> candidate(Set<Voter> voters, Collection<NodeHeartbeat> alive) {
    List<NodeHeartbeat> survivors =
        alive.stream().filter(heartbeat -> voters.contains(Voter.of(heartbeat.node()))).toList();
    return survivors.size() <= voters.size() / 2
        ? Optional.empty()
        : survivors.stream()
            .filter(heartbeat -> heartbeat.phase() != NodeHeartbeat.Phase.STOPPING)
            // Only a voter with the newest log can win.
            .max(
                Comparator.comparingLong(NodeHeartbeat::appliedVersion)
                    .thenComparingInt(heartbeat -> heartbeat.node().id()))
            .map(heartbeat -> Voter.of(heartbeat.node()));
  }
}
